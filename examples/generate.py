"""Writes the example loan book. Every applicant is invented, from a fixed seed."""

import csv
import sys

import numpy as np


def loan_book(rows=2000, seed=7):
    random = np.random.default_rng(seed)
    income = np.round(random.lognormal(10.8, 0.45, rows), -2)
    debt_ratio = np.round(np.clip(random.normal(32, 11, rows), 1, 80), 1)
    years = np.floor(random.gamma(1.6, 3.5, rows))
    late = random.poisson(random.gamma(0.6, 1.0, rows))
    housing = random.choice(["rent", "mortgage", "own"], rows, p=[0.45, 0.4, 0.15])
    unverified = random.random(rows) < 0.06
    log_odds = (
        -2.3
        + 1.5 * (income < 35_000)
        + 0.14 * np.maximum(debt_ratio - 36, 0)
        + 1.2 * (years < 2)
        + 0.9 * np.minimum(late, 3)
        - 0.8 * (housing != "rent")
        + 0.6 * unverified
    )
    defaulted = random.logistic(size=rows) < log_odds
    yield [
        "application_id",
        "income",
        "debt_ratio",
        "years_employed",
        "late_payments",
        "housing",
        "defaulted",
    ]
    for row in range(rows):
        amounts = (income[row], debt_ratio[row], years[row], late[row])
        cells = [f"{amount:g}" for amount in amounts]
        cells[2] = "" if unverified[row] else cells[2]
        yield [f"APP-{row + 1:04}", *cells, housing[row], "yes" if defaulted[row] else "no"]


if __name__ == "__main__":
    csv.writer(sys.stdout, lineterminator="\n").writerows(loan_book())
