import pytest

from whytree.model.spelling import in_words


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("late_payments", "late payments"),
        ("LATE_PAYMENTS", "late payments"),
        ("LatePayments", "late payments"),
        ("late.payments", "late payments"),
        ("DTI_ratio", "DTI ratio"),
        ("DEBTINC", "DEBTINC"),
        ("NumInqLast6M", "num inq last 6M"),
        ("delinq_2yrs", "delinq 2yrs"),
        ("A11", "A11"),
        ("ltv_over_0.8", "ltv over 0.8"),
        ("debt_%", "debt %"),
        ("Annual Income ($)", "Annual Income ($)"),
        ("IngresoMensualNeto", "ingreso mensual neto"),
        ("_", "_"),
    ],
)
def test_a_name_is_split_into_words(name, words):
    assert in_words(name) == words
