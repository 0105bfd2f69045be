"""`fit`, `load` and `Model`, as an analyst calls them."""

import copy
import io
import pickle
from decimal import Decimal
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import polars as pl
import pytest

import whytree
from tests.generated import awkward_book, iris, line
from tests.live import DECLINED, LOANS, ROOT

CART = {"method": "cart", "max_depth": 4, "folds": 2}
FRAME = pd.read_csv(io.BytesIO(LOANS))


@pytest.fixture(scope="module")
def model():
    return whytree.fit(ROOT / "examples/loans.csv", "defaulted", **CART)


@pytest.mark.parametrize(
    ("data", "target"),
    [
        (LOANS, "defaulted"),
        (awkward_book(600, bands=True), "bad"),
        (iris(), "species"),
        (line()[0], "y"),
    ],
    ids=["loans", "banded", "classes", "amounts"],
)
def test_the_same_rows_give_the_same_id_in_any_kind_of_table(data, target):
    frame = pd.read_csv(io.BytesIO(data))
    texts = dict.fromkeys(frame.select_dtypes(exclude="number"), "category")
    tables = [
        frame,
        frame.sample(frac=1, random_state=0).iloc[:, ::-1],
        frame.convert_dtypes(),
        frame.astype(texts),
        frame.astype(object),
        pl.read_csv(data, infer_schema_length=None),
        pl.read_csv(data, infer_schema=False).lazy(),
    ]
    before = frame.copy()
    assert {whytree.fit(table, target, **CART).id for table in tables} == {
        whytree.fit(data, target, **CART).id
    }
    assert frame.equals(before)


def test_dates_flags_and_labels_need_not_be_text():
    frame = FRAME.assign(
        opened=pd.Timestamp("2025-01-01") + pd.to_timedelta(np.arange(2000) % 300, "D"),
        has_guarantor=FRAME["income"] > 60000,
        defaulted=FRAME["defaulted"] == "yes",
        debt_ratio=FRAME["debt_ratio"].astype("float32"),
    )
    options = CART | {
        "adverse": True,
        "split_by": "opened",
        "holdout": np.float64(0.2),
        "max_depth": np.int64(3),
    }
    as_file = frame.to_csv(index=False).encode()
    assert whytree.fit(frame, "defaulted", **options) == whytree.fit(
        as_file, "defaulted", **options
    )


def test_a_row_decides_as_it_does_in_its_frame(model):
    frame = FRAME.set_index("application_id", drop=False).iloc[::-13]
    answers = model.decide_all(frame)
    assert answers.index.equals(frame.index) and frame["years_employed"].isna().any()
    assert answers["reference"].tolist() == frame.index.tolist()
    for name, row in frame.iterrows():
        for applicant in (row, row.to_dict(), frame.convert_dtypes().loc[name]):
            answer = model.decide(applicant)
            assert [answer.decision, answer.risk, answer.leaf] == answers.loc[
                name, ["decision", "risk", "leaf"]
            ].tolist()


def test_numpy_numbers_mean_their_digits(model):
    odd = {
        "income": np.int32(28000),
        "debt_ratio": np.float32(55.1),
        "years_employed": Decimal(1),
        "housing": np.str_("rent"),
    }
    assert model.decide(DECLINED | odd) == model.decide(DECLINED | {"debt_ratio": 55.1})
    with pytest.raises(whytree.InvalidInput, match="'income'"):
        model.decide(DECLINED | {"income": np.inf})


def test_every_row_of_a_frame_gets_an_answer_in_a_frame_of_its_kind(model):
    applicants = [DECLINED | {"income": each} for each in ("28000", "much", None)]
    applicants.append(dict.fromkeys(DECLINED))
    answers = model.decide_all(pl.DataFrame(applicants))
    assert answers.schema["risk"] == pl.Float64 and answers["row"].to_list() == [1, 2, 3, 4]
    assert (
        answers["decision"].to_list()[:2] == ["declined", None]
        and "'income'" in answers["error"][1]
    )
    in_pandas = model.decide_all(pd.DataFrame(applicants))
    assert (
        in_pandas.astype(object).where(in_pandas.notna(), None).to_dict("records")
        == answers.to_dicts()
    )
    assert model.decide_all(FRAME[:0]).shape == (0, 10)


def test_a_model_saves_pickles_and_draws_itself(model, tmp_path):
    model.save(tmp_path / "model.json")
    assert (tmp_path / "model.json").read_text() == model.export()
    for same in (
        whytree.load(tmp_path / "model.json"),
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
    ):
        assert same == model and same.decide(DECLINED) == model.decide(DECLINED)
    assert ElementTree.fromstring(model._repr_svg_().encode()).tag.endswith("svg")
    assert model.id in repr(model)
    assert model.revise(cutoff=0.9).summary.revises == model.id


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: whytree.fit(FRAME, "defaulted", max_leafs=4), "'max_leaves'"),
        (lambda: whytree.fit(FRAME, "default"), "'defaulted'"),
        (lambda: whytree.fit(FRAME.to_numpy(), "defaulted"), "ndarray"),
        (lambda: whytree.fit(FRAME[:0], "defaulted"), "no rows"),
        (lambda: whytree.fit(FRAME[["income", "income", "defaulted"]], "defaulted"), "'income'"),
        (lambda: whytree.fit("absent.csv", "y"), "absent.csv cannot be read"),
        (lambda: whytree.load(ROOT / "README.md"), "not JSON"),
    ],
)
def test_a_mistake_is_named(call, words):
    with pytest.raises(whytree.InvalidInput, match=words):
        call()


def test_a_percentage_reads_the_same_alone_and_in_a_file():
    rates = [f"{at / 4}%" for at in range(200)]
    table = pl.DataFrame({"rate": rates, "bad": [0] * 100 + [1] * 100})
    model = whytree.fit(table, "bad", method="cart", allow=["rate"], folds=0)
    texts = ["24.75%", " 25% ", "25.000%", "-3%", "1e2%", ".5%", "25", "25 %", "1,000%"]
    in_a_file = model.decide_all(pl.DataFrame({"rate": texts}))["decision"].to_list()
    assert [model.decide({"rate": text}).decision for text in texts] == in_a_file
