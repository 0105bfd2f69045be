"""Which labels are adverse, and which are left out."""

import pytest

from tests.live import as_csv, refused

STATUS = {1: "Fully Paid", 2: "Current", 3: "Late", 4: "Charged Off"}


BOOK = as_csv("x,status", list(STATUS.items()) * 5)


SETTLED = {"adverse": ["late", "Charged Off"], "ignore_labels": "current"}


def test_several_outcomes_need_settling(library):
    words = "`adverse`", "`ignore_labels`", "`task=classification`"
    assert refused(library.try_training(BOOK, "status"), 422, *words) == "adverse_needed"
    assert len(library.train(BOOK, "status", task="classification")["labels"]) == 4


def test_listed_labels_are_adverse_and_ignored_rows_are_counted(library):
    test_file = as_csv("x,status", [(1, "fully paid"), (9, "Current"), (3, "LATE")])
    model = library.train(BOOK, "status", test_file=test_file, **SETTLED)
    assert (model["rows"], model["labels"]) == (15, ["Fully Paid", "Charged Off or Late"])
    assert (model["adverse_labels"], model["ignored_labels"]) == (
        ["Charged Off", "Late"],
        ["current"],
    )
    assert [each.partition(" row")[0] for each in model["warnings"]] == ["5", "In `test_file`: 1"]
    assert model["metrics"]["test"]["accuracy"] == 1
    decisions = [library.predict(model, {"x": x})["decision"] for x in (1, 3, 4)]
    assert decisions == ["approved", "declined", "declined"]


def test_the_other_labels_are_good_and_the_model_says_which(library):
    model = library.train(BOOK, "status", adverse=["Late", "Charged Off"])
    assert "'Current', 'Fully Paid'" in model["warnings"][0]
    assert library.predict(model, {"x": 2})["decision"] == "approved"


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"adverse": ["Late", "Charged Of"]}, "'Charged Of'"),
        ({"adverse": ["Late", "Charged Off"], "ignore_labels": "Curent"}, "'Curent'"),
        ({"adverse": list(STATUS.values())}, "every label"),
        ({"adverse": "Late", "ignore_labels": "Late"}, "'Late'"),
        ({"ignore_labels": list(STATUS.values())}, "ignored"),
    ],
)
def test_a_mistyped_label_never_counts_a_bad_loan_as_good(library, options, word):
    refused(library.try_training(BOOK, "status", **options), 422, word)


def test_a_label_that_only_the_test_file_has_can_be_ignored(library):
    data = as_csv("x,status", [(1, "Fully Paid"), (4, "Charged Off")])
    test_file = data + b"2,Current\n"
    refused(library.try_training(data, "status", test_file=test_file), 422, "`ignore_labels`")
    assert library.train(data, "status", test_file=test_file, ignore_labels="Current")["rows"] == 2
