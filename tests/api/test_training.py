import json
from itertools import pairwise

import numpy as np
import pytest
from sklearn import metrics as oracle

from tests.live import LOANS, as_csv, ok, refused, rows_of
from tests.shared_data import shared_file

TINY = as_csv("x,y", [(1, 0), (2, 0), (3, 1), (4, 1)])


def test_published_applicants_tree(server):
    data = shared_file("applicants.csv")
    model = server.train(data, "approved", max_depth=2)
    assert model["rules"] == [
        "income < 3.6? yes: declined",
        "income < 3.6? no: years < 2.5? yes: declined",
        "income < 3.6? no: years < 2.5? no: approved",
    ]
    assert (model["task"], model["adverse"], model["rows"], model["leaves"]) == (
        "decision",
        "0",
        50,
        3,
    )
    assert model["metrics"]["train"]["accuracy"] == 0.96
    impurities = [point["impurity"] for point in server.report(model)["by_depth"]]
    assert impurities == pytest.approx([0.497, 0.222, 0.073], abs=5e-4)
    assert ok(server.get(f"/models/{model['id']}")) == model
    assert server.train(data, "approved", max_depth=1)["metrics"]["train"]["accuracy"] == 0.86
    deeper = server.train(data, "approved", max_depth=3, thresholds="data")
    assert "income < 7.4?" in " ".join(deeper["rules"])
    assert deeper["metrics"]["train"]["accuracy"] == 0.98


def test_published_three_classes(server):
    data, test = shared_file("three_classes_train.csv"), shared_file("three_classes_test.csv")
    models = [
        server.train(data, test_file=test, thresholds="midpoint", max_depth=d) for d in range(1, 6)
    ]
    assert [model["metrics"]["test"]["accuracy"] for model in models] == [
        0.525,
        0.9,
        0.9,
        0.825,
        0.725,
    ]
    alphas = [point["alpha"] for point in server.report(models[1])["pruning_path"]]
    assert alphas == pytest.approx([0, 0.0199728261, 0.1317665257, 0.2003236607], abs=1e-10)
    assert [server.train(data, max_depth=2, ccp_alpha=alpha)["leaves"] for alpha in alphas] == [
        4,
        3,
        2,
        1,
    ]


def test_published_line(server):
    test = shared_file("line_test.csv")
    model = server.train(
        shared_file("line_train.csv"), test_file=test, thresholds="midpoint", max_depth=3
    )
    assert model["metrics"]["test"] == pytest.approx({"r2": 0.930, "mse": 529.467}, abs=5e-4)


def test_published_iris(server):
    importances = server.train(shared_file("iris.csv"), "species", max_depth=3)["importances"]
    assert list(importances.values()) == pytest.approx([0.585616, 0.414384, 0, 0], abs=1e-6)


@pytest.mark.parametrize(
    ("low", "high", "style", "printed"),
    [
        ("300000.00", "300000.01", "round", "300000.01"),
        (0.431, 0.437, "round", "0.434"),
        (8, 13, "round", "10"),
        (-3, 40, "round", "0"),
        (-0.27, -0.12, "round", "-0.2"),
        (1, 2, "round", "2"),
        (1, 1.0000000000000002, "midpoint", "1.0000000000000002"),
        (1, 2, "midpoint", "1.5"),
        (8, 13, "data", "13"),
    ],
)
def test_the_printed_threshold_is_the_real_one(server, low, high, style, printed):
    model = server.train(as_csv("x,y", [(low, 0), (high, 1)]), adverse="1", thresholds=style)
    assert model["rules"] == [f"x < {printed}? yes: approved", f"x < {printed}? no: declined"]
    near = [
        np.nextafter(float(printed), -np.inf),
        float(printed),
        np.nextafter(float(printed), np.inf),
    ]
    expected = ["approved", "declined", "declined"]
    assert [server.predict(model, {"x": x})["decision"] for x in near] == expected
    assert [
        row["decision"] for row in server.batch(model, as_csv("x", [[float(x)] for x in near]))
    ] == expected


@pytest.mark.parametrize(
    "options",
    [
        {"target": "defaulted", "folds": 0},
        {"target": "defaulted", "max_leaves": 9, "holdout": 0.2},
        {"target": "defaulted", "method": "auto", "folds": 2},
        {"target": "debt_ratio", "max_depth": 5, "weight": "income"},
        {"target": "housing", "criterion": "entropy", "max_depth": 5},
    ],
)
def test_the_order_of_rows_and_columns_changes_nothing(server, options):
    header, *rows = [line.split(",") for line in LOANS.decode().splitlines()[:600]]
    table = np.array([[*header, "twin"], *([*row, row[4]] for row in rows)])
    shuffled = np.vstack([table[:1], np.random.default_rng(0).permutation(table[1:])])[:, ::-1]
    first, second = (
        server.train(as_csv(list(each[0]), each[1:]), **options) for each in (table, shuffled)
    )
    assert first == second
    if options.get("method") != "auto":
        assert first["importances"]["twin"] == 0  # ties go by name


def test_blanks_get_a_learned_branch(server):
    model = server.train(as_csv("x,y", [(5, 0), (5, 0), ("", 1), ("", 1)]), adverse="1")
    assert model["rules"] == ["x is missing? yes: declined", "x is missing? no: approved"]
    answer = server.predict(model, {"x": None})
    assert "learned for blanks" in answer["path"][0]["note"]
    assert answer["principal_reasons"][0]["text"] == "x is missing"
    for label, question in ((0, "x < 2 or missing?"), (1, "x < 2 (no if missing)?")):
        model = server.train(as_csv("x,y", [(1, 0), (2, 1), ("", label)]), adverse="1")
        assert model["rules"][0] == f"{question} yes: approved"


def test_categories_are_asked_about_as_subsets(server):
    rows = [(job, int(job in "bd")) for job in "abcde" * 3]
    assert (
        server.train(as_csv("job,y", rows), adverse="1")["rules"][0]
        == "job in {b, d}? yes: declined"
    )


@pytest.mark.parametrize("scale", [1, 1e-9, 1e12])
def test_regression_does_not_depend_on_scale(server, scale):
    rows = [(x, y * scale) for x, y in enumerate([0, 0, 1, 1])]
    model = server.train(as_csv("x,y", rows), task="regression")
    assert (model["leaves"], model["rules"][0]) == (2, "x < 2? yes: 0")
    assert server.predict(model, {"x": 3})["prediction"] == scale


@pytest.mark.parametrize("method", ["cart", "auto"])
def test_a_constant_target_gives_one_leaf_and_no_r2(server, method):
    model = server.train(
        as_csv("x,y", [(x, 0.1) for x in range(7)]), task="regression", method=method
    )
    assert model["leaves"] == 1
    assert model["metrics"]["validation"]["r2"] is None
    assert server.predict(model, {})["prediction"] == pytest.approx(0.1)


def test_weights_count_as_rows(server):
    cells = [(1, 0, 400), (1, 1, 100), (2, 1, 500), (3, 0, 0)]
    weighted = server.train(as_csv("x,y,w", cells), adverse="1", weight="w")
    repeated = server.train(
        as_csv("x,y", [(x, y) for x, y, w in cells for _ in range(w)]), adverse="1"
    )
    assert weighted["rules"] == repeated["rules"]
    assert [server.predict(model, {"x": 1})["risk"] for model in (weighted, repeated)] == [0.2, 0.2]
    refused(
        server.try_training(as_csv("x,y,w", [(1, 0, 1), (2, 1, -1)]), adverse="1", weight="w"),
        422,
        "line 3",
        "negative",
    )


@pytest.mark.parametrize(("good", "bad"), [("good", "bad"), ("1", "2"), ("2", "1"), ("0", "1")])
@pytest.mark.parametrize("step", [1, -1])
def test_the_spelling_of_labels_changes_no_decision(server, good, bad, step):
    rows = [(1, good), (2, good), (3, bad), (3, good), (4, bad)][::step]
    model = server.train(as_csv("x,y", rows), adverse=bad)
    assert [server.predict(model, {"x": x})["risk"] for x in (1, 3, 4)] == [0, 0.5, 1]


def test_a_special_code_is_never_an_amount(server):
    columns = {"x": {"special": {"-7": "never late", "-8": "no file"}}}
    model = server.train(as_csv("x,y", [(-7, 0), (2, 1), (60, 0)]), adverse="1", columns=columns)
    assert model["rules"][0] == "x < 30 (no if never late)? yes: declined"
    decisions = [server.predict(model, {"x": x})["decision"] for x in (-7, "-7.0", -6, -8)]
    assert decisions == ["approved", "approved", "declined", "referred"]
    flipped = server.train(as_csv("x,y", [(-7, 1), (2, 0), (60, 0)]), adverse="1", columns=columns)
    assert server.predict(flipped, {"x": -7})["principal_reasons"][0]["text"] == "x is never late"


@pytest.mark.parametrize("method", ["cart", "auto"])
def test_a_declared_direction_holds_across_the_tree(server, method):
    cells = [(600, "owner", 4), (600, "renter", 10), (700, "owner", 5), (700, "renter", 1)]
    rows = [(score, home, int(at < bad)) for score, home, bad in cells for at in range(10)]
    columns = {"score": {"direction": "risk_falls"}}
    model = server.train(as_csv("score,home,y", rows), adverse="1", columns=columns, method=method)
    low, high = (
        server.predict(model, {"score": score, "home": "owner"})["risk"] for score in (600, 700)
    )
    assert high <= low
    assert model["directions"]["score"] == {"direction": "risk_falls", "source": "declared"}


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (b"x,y\n1,0\n2,0\n", {}, ["one label"]),
        (b"x,y\n", {}, ["no rows"]),
        (b"", {}, ["empty"]),
        (b"x,why\n1,0\n", {}, ["`target`", "'y'"]),
        (b"y\n0\n1\n", {"adverse": "1"}, ["no column but"]),
        (TINY, {}, ["'0', '1'", "task=classification"]),
        (TINY, {"adverse": "2"}, ["`adverse`", "'0', '1'"]),
        (TINY, {"adverse": "1", "task": "regression"}, ["`adverse`"]),
        (TINY, {"adverse": "1", "criterion": "squared_error"}, ["criterion", "task"]),
        (TINY, {"task": "classification", "cutoff": 0.5}, ["`cutoff`"]),
        (TINY, {"adverse": "1", "cutoff": 0.5, "refer_from": 0.6}, ["refer_from"]),
        (TINY, {"adverse": "1", "cutoff": "nan"}, ["`cutoff`"]),
        (TINY, {"adverse": "1", "folds": 1}, ["`folds`"]),
        (TINY, {"adverse": "1", "folds": 9}, ["`folds=9`"]),
        (TINY, {"adverse": "1", "max_depth": 101}, ["`max_depth`", "100"]),
        (TINY, {"adverse": "1", "max_dept": 2}, ["'max_depth'"]),
        (TINY, {"adverse": "1", "max_depth": ["2", "3"]}, ["twice"]),
        (TINY, {"adverse": "1", "holdout": 0.01}, ["holdout"]),
        (TINY, {"adverse": "1", "holdout": 0.5, "test_file": TINY}, ["`holdout`", "`test_file`"]),
        (TINY, {"adverse": "1", "test_file": b"x,y\n1,7\n"}, ["`test_file`", "Line 2"]),
        (TINY, {"adverse": "1", "test_file": b"x,y\n1,0\nz,1\n"}, ["`test_file`", "Line 3"]),
        (TINY, {"adverse": "1", "split_by": "x"}, ["`split_by`", "`holdout`"]),
        (TINY, {"adverse": "1", "exclude": "x", "allow": "x"}, ["`exclude`", "`allow`"]),
        (TINY, {"adverse": "1", "columns": "{"}, ["`columns`", "JSON"]),
        (TINY, {"adverse": "1", "columns": {"z": {}}}, ["`columns`", "'z'"]),
        (
            TINY,
            {"adverse": "1", "columns": {"x": {"type": "category", "direction": "risk_rises"}}},
            ["`direction`"],
        ),
    ],
)
def test_bad_input_is_refused_by_name_and_nothing_is_stored(server, data, options, words):
    before = set((server.store / "models").iterdir())
    refused(server.try_training(data, **options), 422, *words)
    assert set((server.store / "models").iterdir()) == before


def test_the_out_of_time_holdout_is_the_latest_rows(server):
    # The rule flips in December, so a test on December alone gets everything wrong.
    rows = [
        (f"{13 + x}/{month:02}/2025", x, int((x > 1) != (month == 12)))
        for month in (2, 9, 10, 12)
        for x in range(4)
    ]
    model = server.train(as_csv("day,x,y", rows), adverse="1", split_by="day", holdout=0.25)
    assert model["rows"] == 12
    assert (model["metrics"]["train"]["accuracy"], model["metrics"]["test"]["accuracy"]) == (1, 0)
    swappable = as_csv(
        "day,x,y", [("01/02/2025", 1, 0), ("02/01/2025", 2, 1)] * 2 + [("03/03/2025", 1, 0)]
    )
    options = {"adverse": "1", "split_by": "day", "holdout": 0.2}
    refused(server.try_training(swappable, **options), 422, "date_format", "line 2")
    assert server.train(swappable, date_format="%d/%m/%Y", **options)["rows"] == 4


def test_a_category_seen_only_in_the_holdout_stays_unseen(server):
    rows = [(1, "a", 0), (2, "b", 1), (3, "a", 0), (4, "new", 1)]
    model = server.train(as_csv("t,c,y", rows), adverse="1", split_by="t", holdout=0.25)
    assert server.predict(model, {"c": "new"})["decision"] == "referred"
    assert model["metrics"]["test"]["accuracy"] is None
    assert "1 test row(s)" in model["warnings"][0]


@pytest.mark.parametrize("method", ["cart", "auto"])
@pytest.mark.parametrize("few_valued", [False, True])
def test_validation_on_noise_is_chance(server, method, few_valued):
    models = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        if few_valued:  # many rows are equal, which folds must not mirror
            rows = [(*random.integers(4, size=4), random.integers(2)) for _ in range(1000)]
        else:
            rows = [(*random.normal(size=12).round(3), random.integers(2)) for _ in range(500)]
        names = [*"abcdefghijkl"[: len(rows[0]) - 1], "y"]
        models.append(server.train(as_csv(names, rows), adverse="1", method=method))
    aucs = [model["metrics"]["validation"]["auc"] for model in models]
    assert aucs == pytest.approx([0.5] * 10, abs=0.06)
    # One file's AUC has a standard error of 0.026. A leak would raise them all.
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.025)
    if method == "auto":
        assert sum(model["leaves"] > 1 for model in models) <= 2
    else:
        memorised = min(model["metrics"]["train"]["auc"] for model in models)
        assert memorised > 0.75 if few_valued else memorised == 1


def test_the_report_agrees_with_scikit_learn(server):
    header, *lines = LOANS.splitlines()
    learn, test = (b"\n".join([header, *part]) for part in (lines[:1400], lines[1400:]))
    model = server.train(
        learn, "defaulted", test_file=test, max_depth=3, min_leaf_rows=40, weight="income"
    )
    report, answers, rows = server.report(model), server.batch(model, test), rows_of(test.decode())
    truth = np.array([row["defaulted"] == "yes" for row in rows])
    risk = np.array([float(row["risk"]) for row in answers])
    declined, weights = risk >= model["cutoff"], np.array([float(row["income"]) for row in rows])
    weighted = {"sample_weight": weights}
    false_alarms, hits, _ = oracle.roc_curve(truth, risk, **weighted)
    assert report["test"]["metrics"] == pytest.approx(
        {
            "accuracy": oracle.accuracy_score(truth, declined, **weighted),
            "precision": oracle.precision_score(truth, declined, **weighted),
            "recall": oracle.recall_score(truth, declined, **weighted),
            "auc": oracle.roc_auc_score(truth, risk, **weighted),
            "ks": np.abs(hits - false_alarms).max(),
            "log_loss": oracle.log_loss(truth, risk, **weighted),
            "brier": oracle.brier_score_loss(truth, risk, **weighted),
        }
    )
    assert (
        report["test"]["confusion_matrix"]
        == oracle.confusion_matrix(truth, declined, **weighted).tolist()
    )
    for point in report["test"]["cutoffs"][1:]:
        approved = risk < point["cutoff"]
        assert point["approval_rate"] == pytest.approx(np.average(approved, weights=weights))
        assert point["adverse_rate_approved"] == pytest.approx(
            np.average(truth[approved], weights=weights[approved])
        )
    assert all(
        each["actual"] == pytest.approx(each["predicted"])
        for each in report["train"]["calibration"]
    )
    assert all(
        leaf["interval"][0] < leaf["risk"] < leaf["interval"][1] for leaf in report["leaves"]
    )
    assert [leaf["rule"] for leaf in report["leaves"]] == model["rules"]


@pytest.mark.parametrize(
    ("target", "metric", "field"), [("housing", "brier", "brier"), ("debt_ratio", "mse", "error")]
)
def test_the_curves_are_the_figures_of_shallower_trees(server, target, metric, field):
    report = server.report(server.train(LOANS, target, max_depth=4))
    for depth in (1, 3):
        metrics = server.train(LOANS, target, max_depth=depth)["metrics"]
        for rows in ("train", "validation"):
            assert report["by_depth"][depth][f"{rows}_{field}"] == pytest.approx(
                metrics[rows][metric]
            )
    assert all(a["leaves"] > b["leaves"] for a, b in pairwise(report["pruning_path"]))


def test_a_tree_stops_at_the_depth_cap(server):
    model = server.train(
        as_csv("x,y", [(x + 0.5, x % 2) for x in range(150)]), adverse="1", folds=0
    )
    assert max(rule.count("?") for rule in model["rules"]) == 100
    assert "depth" in model["warnings"][0]
    assert len(json.loads(server.export(model, "json"))["nodes"]) == 201
