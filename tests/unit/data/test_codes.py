"""Codes and special values are told from amounts."""

import numpy as np
import pytest

from tests.live import as_csv
from whytree.data.options import ReadingOptions
from whytree.data.training_file import read_training_file

ROWS = 600
RANDOM = np.random.default_rng(0)
TARGET = RANDOM.integers(2, size=ROWS)
COUNTS = RANDOM.poisson(2, ROWS)
SCORES = RANDOM.integers(300, 851, ROWS)
INCOMES = RANDOM.lognormal(10.5, 0.6, ROWS).round()


def feature_of(name, cells, **column):
    data = as_csv([name, "y"], zip(np.resize(cells, ROWS), TARGET, strict=True))
    options = ReadingOptions(target="y", adverse="1", columns={name: column})
    (feature,) = read_training_file(data, options).features
    return feature


def mixed(amounts, *codes):
    cells = amounts.astype(object)
    cells[: 20 * len(codes)] = codes * 20
    return cells


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("loan_purpose", [1, 2, 4, 31, 32]),
        ("purpose_of_loan", [1, 2, 3]),
        ("occupancy_type", ["1.0", "2.0", "3.0", ""]),
        ("payment_type", [1, 2, 3]),
        ("EDUCATION", [0, 1, 2, 3]),
        ("tipo_vivienda", [1, 2, 3]),
        ("Verwendungszweck", [10, 20, 30]),
        ("x7", [1, 2, 4, 5, 31, 32]),
        ("self_employed", [0, 1]),
        ("full_time", [0, 1]),
    ],
)
def test_whole_numbers_that_label_things_are_categories(name, cells):
    assert feature_of(name, cells).coded
    assert feature_of(name, cells, type="number").type == "number"
    assert feature_of(name, cells, direction="risk_rises").type == "number"


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("term", [36, 60]),
        ("term", [1, 2, 3, 6, 12, 24, 36]),
        ("term", [12, 24, 36, 48, 60, 360]),
        ("late_payments", COUNTS),
        ("num_defaults", [0, 1]),
        ("months_in_job", COUNTS),
        ("job_changes", COUNTS),
        ("education_num", COUNTS),
        ("risk_grade", [1, 2, 3, 4, 5]),
        ("PAY_0", RANDOM.integers(-2, 9, ROWS)),
        ("change", RANDOM.choice([-10, -5, 0, 5, 10, 15], ROWS)),
        ("change", [-1, 0, 1]),
        ("balance", RANDOM.normal(900, 700, ROWS).round()),
        ("income", mixed(INCOMES, 0)),
        ("income", np.minimum(INCOMES, 99999)),
        ("limit", [999, 1999, 4999, 9999]),
        ("percent_paid", np.minimum(SCORES // 7, 99)),
        ("inquiries", [*COUNTS[1:], 99]),
    ],
)
def test_amounts_stay_amounts(name, cells):
    feature = feature_of(name, cells)
    assert (feature.type, feature.levels) == ("number", ())


@pytest.mark.parametrize(
    ("name", "amounts", "codes"),
    [
        ("inquiries", COUNTS, [-9]),
        ("inquiries", COUNTS, [-9, -8, -7]),
        ("inquiries", COUNTS, [-1]),
        ("inquiries", COUNTS, [96, 98]),
        ("inquiries", COUNTS, [-9, 9999]),
        ("months", RANDOM.geometric(0.02, ROWS), [-3, -2, -1]),
        ("months", RANDOM.geometric(0.02, ROWS), [999]),
        ("score", SCORES, [999]),
        ("bureau_score", SCORES, [0]),
        ("income", INCOMES, [-1]),
        ("income", INCOMES, [9999999]),
        ("ratio", RANDOM.random(ROWS).round(3), [-1]),
        ("ratio", RANDOM.uniform(10, 120, ROWS).round(3), [9999.999]),
        ("balance", RANDOM.normal(900, 700, ROWS).round(), [-99999]),
        ("DAYS_EMPLOYED", -RANDOM.integers(1, 9000, ROWS), [365243]),
        ("inquiries", COUNTS, [1000000]),
    ],
)
def test_recurring_values_that_stand_apart_are_special(name, amounts, codes):
    feature = feature_of(name, mixed(amounts, *codes))
    assert sorted(map(float, feature.levels)) == codes
    rest = amounts[20 * len(codes) :]
    assert (feature.minimum, feature.maximum) == (rest.min(), rest.max())
    assert feature_of(name, mixed(amounts, *codes), type="number").levels == ()


def test_a_declared_meaning_leaves_the_other_codes_to_be_found():
    feature = feature_of("months", mixed(COUNTS, -7, -9), special={"-7": "never late"})
    assert feature.special == {"-7": "never late", "-9": "-9"}
