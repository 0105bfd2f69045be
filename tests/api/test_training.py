"""Refusals of a training, and validation on noise."""

import numpy as np
import pytest

from tests.live import as_csv, refused

TINY = as_csv("x,y", [(1, 0), (2, 0), (3, 1), (4, 1)])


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
        assert memorised >= (0.75 if few_valued else 1)
