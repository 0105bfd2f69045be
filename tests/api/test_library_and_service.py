"""The library and the service give the same models and the same answers."""

import io

import pandas as pd
import polars as pl
import pytest

import whytree
from tests.generated import awkward_book
from tests.in_process import as_cell
from tests.live import rows_of

BOOK = awkward_book(1200, bands=True)


@pytest.mark.parametrize("method", ["auto", "cart"])
def test_both_ways_give_the_same(server, method):
    frame, options = pd.read_csv(io.BytesIO(BOOK)), {"method": method, "max_leaves": 12, "folds": 2}
    model = whytree.fit(frame, "bad", **options)
    with whytree.Client(server.url) as client:
        for table in (BOOK, frame, pl.read_csv(BOOK)):
            assert client.train(table, "bad", **options) == model.summary
        assert client.report(model.id) == model.report()
        assert client.checks(model.id) == model.checks()
        for format_ in ("json", "text", "svg", "sql"):
            assert client.export(model.id, format_) == model.export(format_)
        assert client.revise(model.id, cutoff=0.4).id == model.revise(cutoff=0.4).id
        for _, row in frame[:40].iterrows():
            assert client.predict(model.id, row, record=False) == model.decide(row)
        answers = model.decide_all(pl.read_csv(BOOK)).to_dicts()
        as_text = [{name: as_cell(value) for name, value in row.items()} for row in answers]
        assert rows_of(client.predict_batch(model.id, frame, record=False)) == as_text
