"""Real data lives beside the checkout and is never committed."""

from pathlib import Path

import pytest

from tests import generated

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data"


GENERATED = {
    "iris": generated.iris,
    "awkward book": lambda: generated.awkward_book(12_000),
    "banded book": lambda: generated.awkward_book(bands=True),
}


def shared_file(name):
    """Or a generated table that stands beside the real ones in a test's cases."""
    if name in GENERATED:
        return GENERATED[name]()
    path = FOLDER / name
    if not path.exists():
        pytest.skip(f"{name} is not in ../shared/data")
    return path.read_bytes()


# name: (target, the options that its labels need, rows with a target)
FILES = {
    "applicants.csv": ("approved", {}, 50),
    "german_credit.csv": ("class", {}, 1000),
    "taiwan_default.csv": ("default payment next month", {}, 30_000),
    "taiwan_default_two_headers.csv": ("default payment next month", {}, 30_000),
    "hmeq.csv": ("BAD", {}, 5960),
    "heloc.csv": ("RiskPerformance", {}, 10_459),
    "crx.csv": ("A16", {"adverse": "-"}, 690),
    "bank_marketing.csv": ("y", {"task": "classification"}, 4521),
    "hmda_modern_sample.csv": ("approved", {}, 50_000),
    "lendingclub_2007_2011.csv": ("loan_status", {}, 39_786),
    "lendingclub_2019q1_titled.csv": ("grade", {}, 500),
    "loan_approval_spaces.csv": ("loan_status", {}, 4269),
    "loan_approval_currency.csv": ("loan_status", {}, 4192),
    "iris": ("species", {}, 150),
    "awkward book": ("bad", {}, 12_000),
    "banded book": ("bad", {}, 4000),
}
