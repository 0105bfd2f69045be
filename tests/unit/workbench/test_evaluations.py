from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest, ks_2samp
from sklearn.metrics import r2_score, roc_auc_score

import whytree
from tests.workbench import BOOK, LATER, RULES, decided, small


def check(figures, rows):
    scored, approved = rows.drop_nulls("risk"), rows.filter(decision="approved")
    assert figures["rows"] == len(rows)
    assert +Counter(figures["decisions"]) == Counter(rows["decision"])
    assert figures["approval_rate"] == pytest.approx(len(approved) / len(rows))
    assert figures["adverse_rate_approved"] == pytest.approx(approved["bad"].mean())
    assert figures["expected_adverse_rate"] == pytest.approx(scored["risk"].mean())
    auc = roc_auc_score(scored["bad"], scored["risk"])
    assert [figures["metrics"]["auc"], figures["gini"]] == pytest.approx([auc, 2 * auc - 1])
    risks = (scored.filter(bad=label)["risk"] for label in (0, 1))
    assert figures["metrics"]["ks"] == pytest.approx(ks_2samp(*risks, method="asymp").statistic)
    leaves = rows.drop_nulls("leaf").group_by("leaf").agg(pl.len(), pl.mean("risk", "bad"))
    found = [
        [each[k] for k in ("leaf", "rows", "expected", "actual")] for each in figures["leaves"]
    ]
    assert np.array(found) == pytest.approx(leaves.sort("leaf").to_numpy())
    for rule in figures["knock_outs"]:
        assert rule["rows"] == len(rows.filter(reason=f"{rule['rule']}: {rule['decision']}"))


@pytest.mark.parametrize("method", ["auto", "cart"])
def test_every_figure_is_a_count_from_a_batch(method):
    model = small(method).revise(knock_outs=RULES, refer_from=0.15, cutoff=0.4)
    table = LATER.with_columns(
        pl.when(pl.col("balance") < 900).then(77).otherwise("purpose").alias("purpose"),
        pl.when(pl.col("balance") < 600).then(None).otherwise("score").alias("score"),
    )
    found, rows = model.evaluate(table, by="job", amount="balance"), decided(model, table)
    assert found["unscored_rows"] == rows["risk"].null_count() > 0
    check(found, rows)
    for group in found["groups"]:
        check(group, rows.filter(pl.col("job").replace("", None).eq_missing(group["group"])))
    for point in found["cutoffs"][::3]:
        if point["cutoff"] > 0.15 and point["cutoff"] != model.summary.cutoff:
            lent = decided(model.revise(cutoff=point["cutoff"]), table).filter(decision="approved")
            assert point["approval_rate"] == pytest.approx(len(lent) / len(table))
            assert point["money"]["approved"] == pytest.approx(lent["balance"].sum())


def test_the_intervals_agree_with_oracles():
    found, rows = small().evaluate(LATER), decided(small(), LATER)
    exact = binomtest(found["decisions"]["approved"], len(rows)).proportion_ci(method="wilson")
    assert found["intervals"]["approval_rate"] == pytest.approx(list(exact))
    bad, good = (rows.filter(bad=label)["risk"].to_numpy() for label in (1, 0))
    wins = (bad[:, None] > good) + (bad[:, None] == good) / 2
    variance = wins.mean(1).var(ddof=1) / len(bad) + wins.mean(0).var(ddof=1) / len(good)
    delong = wins.mean() + np.array([-1, 1]) * 1.959964 * variance**0.5
    assert found["intervals"]["auc"] == pytest.approx(delong)


def test_it_gives_the_figures_of_a_test_file_and_knows_the_training_rows():
    options = {"method": "cart", "max_depth": 3, "folds": 0, "weight": "balance"}
    model = whytree.fit(BOOK, "bad", test_file=LATER, **options)
    assert model.evaluate(LATER)["metrics"] == pytest.approx(model.summary.metrics.test)
    assert model.evaluate(BOOK.reverse().select(BOOK.columns[::-1]))["is_training_data"]
    assert not model.evaluate(BOOK.with_columns(pl.col("score").reverse()))["is_training_data"]


def test_other_tasks():
    model = whytree.fit(BOOK, "balance", method="cart", max_depth=2, folds=0)
    predicted = model.decide_all(LATER)["prediction"]
    assert model.evaluate(LATER)["metrics"]["r2"] == pytest.approx(
        r2_score(LATER["balance"], predicted)
    )
    model = whytree.fit(BOOK, "purpose", task="classification", method="cart", max_depth=2, folds=0)
    assert +Counter(model.evaluate(LATER)["decisions"]) == Counter(
        model.decide_all(LATER)["prediction"]
    )


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y %H:%M", "%d%b%Y", "%Y%m%d"])
def test_dates_give_a_period_and_groups(spelling):
    days = pl.datetime(2024, 1, 15) + pl.duration(days=pl.int_range(pl.len()) % 800)
    table = BOOK.with_columns(applied=days.dt.strftime(spelling))
    model = whytree.fit(table, "bad", method="cart", max_depth=2, folds=0)
    assert dict(model.summary.data.period) == {
        "column": "applied",
        "first": "2024-01-15",
        "last": "2026-03-24",
    }
    groups = [each["group"] for each in model.evaluate(table, by="applied")["groups"]]
    assert groups[:2] + groups[-1:] == ["2024 Q1", "2024 Q2", "2026 Q1"]


def test_rows_that_are_left_out_are_counted():
    table = LATER.cast(pl.String)
    table[0, "bad"], table[1, "bad"], table[2, "score"] = "", "open", "lots"
    found = small().evaluate(table, ignore_labels="open")
    assert (found["rows"], found["left_out"]) == (1997, {"unreadable": 1, "blank": 1, "ignored": 1})
    with pytest.raises(whytree.InvalidInput, match=r"Line 2 .* `ignore_labels`"):
        small().evaluate(table)


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        (LATER.drop("bad"), {}, "'bad'"),
        (LATER.drop("score"), {}, "'score'"),
        (LATER.clear(), {}, "No row"),
        (LATER, {"by": "region"}, "`by` names 'region'"),
        (LATER, {"by": "job", "bands": [1]}, "`bands` needs numbers"),
        (LATER, {"amount": "job"}, "`amount` column 'job'"),
        (LATER, {"amount": "score"}, "negative"),
        (LATER, {"amount": "balance", "margin": 0.1}, "`loss_ratio`"),
    ],
)
def test_bad_input_is_named(table, options, words):
    with pytest.raises(whytree.InvalidInput, match=words):
        small().evaluate(table, **options)
