"""The peers, behind the same FastAPI and uvicorn. They keep no record and give no reason."""

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
from fastapi import FastAPI, Form, Response, UploadFile
from pydantic import BaseModel
from skl2onnx import to_onnx
from sklearn.tree import DecisionTreeClassifier

from benchmarks.fitting import fit_lightgbm

app = FastAPI()
state = {}


class Applicant(BaseModel):
    features: dict[str, float | str | None]


@app.get("/health")
async def health():
    return {}


@app.post("/lightgbm")
def train_lightgbm(file: UploadFile, max_depth: int = Form()):
    table = pl.read_csv(file.file.read())
    texts = [at for at, series in enumerate(table) if series.dtype == pl.String]
    coded = table.drop("y").with_columns(pl.col(pl.String).cast(pl.Categorical).to_physical())
    return fit_lightgbm(coded.to_numpy(), table["y"].to_numpy(), max_depth, texts).num_trees()


def as_matrix(table):
    columns = state["columns"].items()
    coded = {name: table[name].map(codes) if codes else table[name] for name, codes in columns}
    return pd.DataFrame(coded).to_numpy(np.float32)


@app.post("/sklearn")
def train_sklearn(file: UploadFile, max_depth: int = Form()):
    table = pd.read_csv(file.file)
    state["columns"] = {
        name: {text: code for code, text in enumerate(cells.unique())}
        if cells.dtype == "str"
        else None
        for name, cells in table.drop(columns="y").items()
    }
    state["tree"] = DecisionTreeClassifier(max_depth=max_depth).fit(as_matrix(table), table["y"])
    return int(state["tree"].get_n_leaves())


@app.post("/onnx")
def convert():
    example = np.zeros((1, len(state["columns"])), np.float32)
    model = to_onnx(state["tree"], example, options={"zipmap": False})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    state["session"] = onnxruntime.InferenceSession(model.SerializeToString(), options)


def as_row(features):
    columns = state["columns"].items()
    return np.array(
        [[codes[features[name]] if codes else features[name] for name, codes in columns]],
        np.float32,
    )


@app.post("/sklearn/predict")
async def predict_sklearn(applicant: Applicant) -> dict[str, float | list[int]]:
    row, tree = as_row(applicant.features), state["tree"]
    return {"risk": tree.predict_proba(row)[0, 1], "path": tree.decision_path(row).indices.tolist()}


@app.post("/onnx/predict")
async def predict_onnx(applicant: Applicant) -> dict[str, float]:
    (shares,) = state["session"].run(["probabilities"], {"X": as_row(applicant.features)})
    return {"risk": float(shares[0, 1])}


@app.post("/sklearn/batch")
def predict_batch(file: UploadFile):
    matrix, tree = as_matrix(pd.read_csv(file.file)), state["tree"]
    nodes, names, paths = tree.tree_, list(state["columns"]), {0: ""}
    for node in np.flatnonzero(nodes.children_left >= 0):
        question = f"{paths[node]}{names[nodes.feature[node]]} <= {nodes.threshold[node]:g}?"
        paths[nodes.children_left[node]], paths[nodes.children_right[node]] = (
            f"{question} yes: ",
            f"{question} no: ",
        )
    answers = pd.DataFrame(
        {"decision": tree.predict(matrix), "reason": pd.Series(tree.apply(matrix)).map(paths)}
    )
    return Response(answers.to_csv(), media_type="text/csv")
