"""The library in a fresh interpreter, and in forked ones."""

import subprocess
import sys

from tests.live import ROOT

FIT = """
import sys, whytree
model = whytree.fit("examples/loans.csv", "defaulted", method="cart", max_depth=3)
"""
FORKED = """
import multiprocessing, pandas
frame = pandas.concat([pandas.read_csv("examples/loans.csv")] * 100)  # enough for threads

def work(_):
    row = frame.iloc[0].to_dict()
    return (
        model.decide(row).risk,
        model.decide(row | {"income": f"${_ + 1},200"}).decision,
        model.decide_all(frame)["risk"].sum(),
        whytree.fit(frame, "defaulted", method="cart", max_depth=2, folds=0).id,
        whytree.fit("examples/loans.csv", "defaulted", method="cart", max_depth=3).id,
    )

expected = work(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(work, [1, 2, 3]) == [expected] * 3)
    try:
        pool.apply(whytree.fit, (frame[:9], "nothing"))
    except whytree.InvalidInput as error:
        print(error.code)
"""


def printed_by(program):
    command = [sys.executable, "-c", program]
    return subprocess.check_output(command, cwd=ROOT, text=True, timeout=120).split()


def test_the_library_imports_no_web_or_database_code():
    loaded = printed_by(f"{FIT}whytree.load(model.export().encode()).report(); print(*sys.modules)")
    unwanted = "fastapi starlette uvicorn httpx sqlalchemy sqlite3 alembic jinja2 sklearn pandas"
    assert {*unwanted.split(), "whytree.server"}.isdisjoint(loaded)


def test_models_work_after_a_fork():
    assert printed_by(FIT + FORKED) == ["True", "unknown_column"]
