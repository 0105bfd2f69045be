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
    "b8fe5075eb416182bde455a8": (LOANS, "defaulted", {"max_leaves": 8, "folds": 2}),
    "2ef3567ed9eaf81b354d41dd": (BOOK, "bad", {"folds": 0}),
    "968b830bf0882f764ba0fad9": (
        BANDED,
        "bad",
        QUICK | {"holdout": 0.2, "cutoff": 0.4, "refer_from": 0.2},
    ),
    "65714fc1609e4652e5c5b1c9": (BOOK, "bad", QUICK | {"columns": WORDED, "weight": "balance"}),
    "bee68ce3a104c630399d2da4": (generated.iris(), "species", QUICK),
    "d3a7978b63df4f3adeff330b": (generated.line()[0], "y", QUICK | {"folds": 2}),
    "92af9d1ca552d60314e6344a": (LOANS, "defaulted", CART),
    "126facb59700bdca326419a8": (BANDED, "bad", CART | {"max_depth": 5, "holdout": 0.25}),
    "fed664559019bfe4261e5371": (
        BOOK,
        "bad",
        CART | {"max_leaves": 40, "columns": WORDED, "criterion": "entropy"},
    ),
    "58cbc94a93a842b30f03ff84": (
        THREE_CLASSES,
        "y",
        CART | {"thresholds": "midpoint", "test_file": TEST_FILE},
    ),
    "365569f902466be7d8223d77": (LOANS, "debt_ratio", CART | {"max_depth": 4, "weight": "income"}),
    "515f780eeb42bb4db91ac80f": (LOANS, "housing", CART | {"ccp_alpha": 0.002, "min_leaf_rows": 5}),
}
ARITHMETIC = "003076a6bedb"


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
