import numpy as np
import polars as pl
import pytest
from scipy.stats.contingency import relative_risk

import whytree
from tests.workbench import LATER, decided, small
from whytree.model.intervals import ratio_interval

RANDOM = np.random.default_rng(0)
IS_LOW = (LATER["score"].to_numpy() + RANDOM.normal(0, 40, 2000)) < 640
TABLE = LATER.with_columns(race=np.where(IS_LOW, "B", "A"), age=RANDOM.integers(18, 90, 2000))


def test_rates_ratios_and_proxies():
    found, rows = small().group_rates(TABLE, "race"), decided(small(), TABLE)
    a, b = (rows.filter(race=name) for name in "AB")
    approved = [len(each.filter(decision="approved")) for each in (b, a)]
    oracle, group = relative_risk(approved[0], len(b), approved[1], len(a)), found["groups"][1]
    assert (found["reference_group"], group["group"]) == ("A", "B")
    assert group["adverse_impact_ratio"] == pytest.approx(oracle.relative_risk)
    assert group["ratio_interval"] == pytest.approx(list(oracle.confidence_interval()), abs=0.002)
    assert group["historical_rate"] == pytest.approx(1 - b["bad"].mean())
    first, *others = found["proxies"]
    assert first["feature"] == "score" and first["auc"] > 0.85
    assert all(abs(each["auc"] - 0.5) < 0.04 for each in others)
    turned = small().group_rates(TABLE.drop("bad"), "race", reference_group="b")["groups"][0]
    assert turned["adverse_impact_ratio"] == pytest.approx(1 / oracle.relative_risk)
    assert turned["historical_rate"] is None
    with pytest.raises(whytree.InvalidInput, match="'A', 'B'"):
        small().group_rates(TABLE, "race", reference_group="C")


def test_numbers_come_in_bands():
    def sizes(table, **options):
        return {
            g["group"]: g["rows"] for g in small().group_rates(table, "age", **options)["groups"]
        }

    older = (TABLE["age"] >= 62).sum()
    assert sizes(TABLE) == {"under 62": 2000 - older, "62 and over": older}
    assert list(sizes(TABLE, bands=[62, 25])) == ["under 25", "25 to under 62", "62 and over"]
    unknown = TABLE.with_columns(pl.when(pl.col("age") < 80).then("age").otherwise(8888))
    assert sizes(unknown)["8888"] == (TABLE["age"] >= 80).sum()


def test_a_group_with_no_approval_still_has_limits():
    low, high = ratio_interval((0, 20), (80, 100))
    assert low == 0 < high < 0.8


def test_a_comparison_tells_how_those_who_swap_turned_out():
    one, other = small(), small("cart")
    found, before, after = one.compare(other, LATER), decided(one, LATER), decided(other, LATER)
    was, now = (each["decision"] == "approved" for each in (before, after))
    for name, among in (
        ("swap_in", now & ~was),
        ("swap_out", was & ~now),
        ("approved_by_both", was & now),
    ):
        assert found[name]["rows"] == among.sum()
        assert found[name]["adverse_rate"] == pytest.approx(LATER["bad"].filter(among).mean())
    unclear = one.compare(
        other, LATER.with_columns(pl.col("bad").replace_strict({0: "0", 1: "late"}))
    )
    assert unclear["swap_in"]["adverse_rate"] is None and "No outcome" in unclear["warnings"][0]
