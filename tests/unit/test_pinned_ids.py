"""An id is a hash of the whole model, so these show any change in what training gives.

A change that is meant to alter models pins them anew, and says so in the changelog.
"""

import hashlib

import numpy as np
import pytest

import whytree
from tests import generated
from tests.live import LOANS

BOOK, BANDED = generated.awkward_book(1500), generated.awkward_book(1500, bands=True)
THREE_CLASSES, TEST_FILE = generated.three_classes()
CART, QUICK = {"method": "cart"}, {"max_leaves": 8, "folds": 0}
WORDED = {
    "job": {"order": ["office", "sales", "other", "self"]},
    "score": {"special": {"-9": "no credit file"}, "label": "credit score"},
    "debt_ratio": {"direction": "risk_rises", "blank_means": "no debts"},
}
PINNED = {
    "33886c9466cd2a57db9f6d40": (LOANS, "defaulted", {"max_leaves": 8, "folds": 2}),
    "e8123b4090584341ba6841eb": (BOOK, "bad", {"folds": 0}),
    "42e37ccd8b0888c688b8266b": (
        BANDED,
        "bad",
        QUICK | {"holdout": 0.2, "cutoff": 0.4, "refer_from": 0.2},
    ),
    "b323ed78da0f20f56708cf5c": (BOOK, "bad", QUICK | {"columns": WORDED, "weight": "balance"}),
    "e656073dedf5fa9696e881b6": (generated.iris(), "species", QUICK),
    "13eb58de55924c208e248525": (generated.line()[0], "y", QUICK | {"folds": 2}),
    "dcf598dadb8f29c2cbca5d4f": (LOANS, "defaulted", CART),
    "2ea09ee155a2fe604b4cbe56": (BANDED, "bad", CART | {"max_depth": 5, "holdout": 0.25}),
    "93915ffd13a44c7ba38add64": (
        BOOK,
        "bad",
        CART | {"max_leaves": 40, "columns": WORDED, "criterion": "entropy"},
    ),
    "3857f17c96dc1f20253b9601": (
        THREE_CLASSES,
        "y",
        CART | {"thresholds": "midpoint", "test_file": TEST_FILE},
    ),
    "f83e1d16e8ed85f3bfe1f1c3": (LOANS, "debt_ratio", CART | {"max_depth": 4, "weight": "income"}),
    "68885dde7eb2cc10c8c74e3b": (LOANS, "housing", CART | {"ccp_alpha": 0.002, "min_leaf_rows": 5}),
}
ARITHMETIC = "6994c9ce0c4c"


def arithmetic():
    """Processors and builds of NumPy differ in the last digit of these."""
    values = np.random.default_rng(0).random((200, 200))
    results = (
        np.exp(values),
        np.log(values),
        np.arcsin(values),
        values @ values,
        values[0] @ values[1],
    )
    return hashlib.sha256(b"".join(each.tobytes() for each in results)).hexdigest()[:12]


@pytest.mark.parametrize("pinned", PINNED)
def test_training_gives_the_pinned_id(pinned):
    if arithmetic() != ARITHMETIC:
        pytest.skip("this machine rounds otherwise than the one on which the ids were pinned")
    data, target, options = PINNED[pinned]
    assert whytree.fit(data, target, **options).id == pinned
