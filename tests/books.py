"""Small loan books with known risks, and a quick default training on them."""

from tests.live import LOANS, as_csv, rows_of


def book(header, *groups):
    """From (cells, adverse rows in 200) pairs."""
    return as_csv(header, [(*cells, int(at < bad)) for cells, bad in groups for at in range(200)])


def loans_with_telling_blanks():
    """The example, with every fifth count of 0 late payments left blank."""
    rows = rows_of(LOANS.decode())
    for row in [row for row in rows if row["late_payments"] == "0"][::5]:
        row["late_payments"] = ""
    return as_csv(list(rows[0]), [row.values() for row in rows])


def train(server, data, target="bad", **options):
    return server.train(data, target, **{"method": "auto", "folds": 0} | options)
