from itertools import product

import numpy as np
import pytest

from tests.live import LOANS, as_csv, rows_of
from tests.shared_data import shared_file


def train(server, data, target="y", **options):
    return server.train(data, target, **{"method": "auto", "folds": 0} | options)


def test_applicants_with_no_options(server):
    response = server.upload("/models", shared_file("applicants.csv"), target="approved")
    reasons = server.report(response.json())["reasons"]
    assert {(reason["feature"], reason["kind"]) for reason in reasons} == {
        ("income", "low"),
        ("years", "low"),
    }


def test_a_split_among_rare_defaults_stays(server):
    rows = [(group, int(at < bad)) for group, bad in (("A", 2), ("B", 30)) for at in range(100)]
    model = train(server, as_csv("group,y", rows), adverse="1")
    first, second = (server.predict(model, {"group": group}) for group in "AB")
    assert (first["decision"], second["decision"]) == ("approved", "declined")
    assert (first["risk"], second["risk"]) == pytest.approx((0.02, 0.3), abs=0.02)


@pytest.mark.parametrize("method", ["auto", "cart"])
@pytest.mark.parametrize("seed", range(3))
def test_directions_hold_for_every_comparable_pair(server, method, seed):
    random = np.random.default_rng(seed)
    table = random.integers(0, 6, (700, 3))
    adverse = random.logistic(size=700) < 0.3 * (table[:, 0] - table[:, 1]) + np.sin(
        table.prod(axis=1)
    )
    rows = [
        (a, "" if b == 5 else b, "pqrstu"[c], int(y))
        for (a, b, c), y in zip(table, adverse, strict=True)
    ]
    columns = {"a": {"direction": "risk_rises"}, "b": {"direction": "risk_falls"}}
    model = train(server, as_csv("a,b,c,y", rows), adverse="1", columns=columns, method=method)
    grid = as_csv("a,b,c", product(range(6), [*range(5), ""], "pqrstu"))
    risks = np.array([float(row["risk"]) for row in server.batch(model, grid)]).reshape(6, 6, 6)
    assert model["leaves"] > 3
    assert (np.diff(risks, axis=0) >= 0).all() and (np.diff(risks[:, :5], axis=1) <= 0).all()
    assert risks[tuple(table.T)].mean() == pytest.approx(
        adverse.mean(), abs=0.02 if method == "auto" else 1e-12
    )


def test_every_amount_gets_a_direction_unless_it_is_free(server):
    random = np.random.default_rng(1)
    table = random.normal(size=(3000, 4)).round(2)
    odds = table[:, 0] - table[:, 1] + (table[:, 2] - 0.3) ** 2 - 2
    data = as_csv(
        "up,down,bent,noise,y", np.column_stack([table, random.logistic(size=3000) < odds])
    )
    inferred = {"direction": "risk_rises", "source": "inferred"}
    model = train(server, data, adverse="1", columns={"down": {"direction": "free"}})
    directions = model["directions"]
    assert (directions["up"], directions["down"]) == (
        inferred,
        {"direction": "free", "source": "declared"},
    )
    assert {directions[name]["source"] for name in ("bent", "noise")} == {"inferred"}
    kinds = {(reason["feature"], reason["kind"]) for reason in server.report(model)["reasons"]}
    assert len(kinds & {("bent", "low"), ("bent", "high")}) == 1
    free = train(server, data, adverse="1", columns={"bent": {"direction": "free"}})
    kinds = {(reason["feature"], reason["kind"]) for reason in server.report(free)["reasons"]}
    assert kinds >= {("bent", "low"), ("bent", "high")}


def test_a_sharp_limit_is_found_exactly_and_the_tree_stays_small(server):
    random = np.random.default_rng(2)
    score, noise = random.integers(300, 900, 6000), random.normal(size=6000)
    adverse = random.random(6000) < np.where(score < 553, 0.85, 0.05)
    model = train(
        server,
        as_csv("score,noise,y", zip(score, noise, adverse.astype(int), strict=True)),
        adverse="1",
    )
    assert model["rules"][0].startswith("score < 553?")
    assert model["leaves"] <= 4


def test_size_options_are_ceilings(server):
    model = train(server, LOANS, "defaulted", max_leaves=6, max_depth=3, min_leaf_rows=150)
    leaves = server.report(model)["leaves"]
    assert 1 < len(leaves) <= 6
    assert all(leaf["rows"] >= 150 and leaf["rule"].count("?") <= 3 for leaf in leaves)
    assert train(server, LOANS, "defaulted", ccp_alpha=0.5)["leaves"] == 1


@pytest.mark.parametrize("labels", [0, 3, 15])
@pytest.mark.parametrize("weighted", [False, True])
def test_every_task_is_set_beside_its_rivals(server, labels, weighted):
    random = np.random.default_rng(labels)
    x = random.random((190, 2)).round(3)
    signal = x[:, 0] + random.normal(0, 0.03, 190)
    target = [f"c{int(np.clip(each, 0, 0.99) * labels)}" for each in signal] if labels else signal
    rows = zip(*x.T, random.integers(1, 4, 190), target, strict=True)
    model = train(server, as_csv("a,b,w,y", rows), folds=3, **({"weight": "w"} if weighted else {}))
    rivals = {each["name"]: each["metrics"] for each in server.report(model)["readability_cost"]}
    assert set(rivals) == {"tree", "cart", "forest"} | ({"boosting"} if labels <= 12 else set())
    assert all(metrics["auc" if labels else "r2"] > 0.7 for metrics in rivals.values())
    assert model["leaves"] <= 32


@pytest.mark.parametrize("rows", [2, 3, 7])
def test_a_handful_of_rows_still_trains(server, rows):
    data = as_csv("x,y", [(x, int(x >= rows / 2)) for x in range(rows)])
    assert server.upload("/models", data, target="y", adverse="1").json()["rows"] == rows


@pytest.mark.parametrize(
    ("name", "target"),
    [("awkward book", "bad"), ("hmeq.csv", "BAD"), ("heloc.csv", "RiskPerformance")],
)
def test_real_risks_are_calibrated_and_every_recourse_is_approved(server, name, target):
    data = shared_file(name)
    model = train(server, data, target, holdout=0.3)
    calibration = server.report(model)["test"]["calibration"]
    misses = [abs(each["predicted"] - each["actual"]) for each in calibration]
    assert np.average(misses, weights=[each["weight"] for each in calibration]) < 0.035
    offers = 0
    for applicant in rows_of(data.decode())[::25]:
        answer = server.predict(model, applicant, record=False)
        for offer in answer["recourse"]:
            offers += 1
            assert (
                server.predict(model, applicant | offer["changes"], record=False)["decision"]
                == "approved"
            )
    assert offers > 30
