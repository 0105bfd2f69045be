"""Tables that stand in for real files, so that a run without them proves the same things."""

import numpy as np
import polars as pl
from sklearn import datasets
from sklearn.model_selection import train_test_split


def _csv(columns):
    return pl.DataFrame(columns).write_csv().encode()


def iris():
    """R. A. Fisher's flowers, as scikit-learn ships them."""
    flowers = datasets.load_iris()
    columns = dict(zip(flowers.feature_names, flowers.data.T, strict=True))
    return _csv(columns | {"species": flowers.target_names[flowers.target]})


def _train_and_test(table, target):
    parts = train_test_split(table, target, test_size=0.2, random_state=42)
    return [
        _csv({f"x{at}": column for at, column in enumerate(rows.T, 1)} | {"y": labels})
        for rows, labels in (parts[::2], parts[1::2])
    ]


def three_classes():
    shape = {"n_informative": 2, "n_redundant": 0, "n_classes": 3, "n_clusters_per_class": 1}
    return _train_and_test(*datasets.make_classification(200, 2, random_state=42, **shape))


def line():
    return _train_and_test(*datasets.make_regression(200, 1, noise=10, random_state=42))


def awkward_book(rows=4000, seed=0, bands=False):
    """Invented loans with what real books have: telling blanks, special codes and coded kinds."""
    random = np.random.default_rng(seed)
    score = random.normal(680, 60, rows).round()
    debt = random.gamma(6, 6, rows).round(1)
    months = random.integers(0, 60, rows)
    late = random.poisson(0.6, rows)
    purpose = random.choice([1, 2, 31, 32], rows)
    job = random.choice(["office", "sales", "self", "other", ""], rows)
    no_file, no_inquiry, no_debt_given = random.random((3, rows)) < [[0.06], [0.2], [0.12]]
    log_odds = (
        -1.9
        + np.where(no_file, 1.2, (680 - score) / 55)
        + np.where(no_debt_given, 1.0, (debt - 36) / 18)
        + np.where(no_inquiry, -0.8, (30 - months) / 45)
        + 0.55 * late
        + 0.6 * (purpose == 2)
        + 0.5 * (job == "self")
    )
    debt_text = debt.astype(str)
    if bands:
        kinds = [debt < 20, debt < 30, debt > 60]
        debt_text = np.select(kinds, ["<20%", "20%-<30%", ">60%"], debt.astype(int).astype(str))
        debt_text[::40] = "Exempt"
    return _csv(
        {
            "score": np.where(no_file, -9, score).astype(int),
            "debt_ratio": np.where(no_debt_given, "", debt_text),
            "months_since_inquiry": np.where(no_inquiry, -7, months),
            "late_payments": late,
            "purpose": purpose,
            "job": job,
            "balance": random.lognormal(8, 1, rows).round(2),
            "bad": (random.logistic(size=rows) < log_odds).astype(int),
        }
    )
