"""Small books and models that the workbench's tests share."""

import io
from functools import cache

import numpy as np
import polars as pl

import whytree
from tests.generated import awkward_book

BOOK = pl.read_csv(io.BytesIO(awkward_book(3000)))
LATER = pl.read_csv(io.BytesIO(awkward_book(2000, seed=1)))
RULES = [
    {"feature": "late_payments", "at_least": 3},
    {"feature": "balance", "at_least": 15000, "action": "refer"},
    {"feature": "debt_ratio", "at_least": 70},
]


@cache
def small(method="auto", leaves=12):
    return whytree.fit(BOOK, "bad", method=method, max_leaves=leaves, folds=2)


def decided(model, table):
    """The batch's answers, beside each row's own cells."""
    return model.decide_all(table).hstack(table)


def probes(model, table, count=4000, seed=0):
    """Each column's values and thresholds, in combinations that the table need not have."""
    random, columns = np.random.default_rng(seed), {}
    nodes = model.report()["nodes"]
    for name in table.columns:
        values = table[name].unique().sort().cast(pl.String).to_list()
        columns[name] = list(random.choice(np.array(values, object), count))
        cuts = [each["threshold"] for each in nodes if each["feature"] == name]
        if cuts := [str(cut) for cut in cuts if cut is not None]:
            columns[name][::3] = random.choice(cuts, len(columns[name][::3])).tolist()
        random.shuffle(columns[name])
    return pl.DataFrame(columns)
