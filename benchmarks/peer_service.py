"""The peers, behind the same FastAPI and uvicorn. They keep no record and give no reason."""

import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
from fastapi import FastAPI, Form, Response, UploadFile
from lightgbm import LGBMClassifier
from onnx import TensorProto, helper
from pydantic import BaseModel
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

from benchmarks.fitting import fit_lightgbm_on_polars

app = FastAPI()
state = {}


class Applicant(BaseModel):
    features: dict[str, float | str | None]


@app.get("/health")
async def health():
    return {}


@app.post("/lightgbm")
def train_lightgbm(file: UploadFile, max_depth: int = Form()):
    return fit_lightgbm_on_polars(pl.read_csv(file.file.read()), max_depth).num_trees()


@app.post("/lightgbm/folds")
def validate_lightgbm(file: UploadFile, target: str = Form()):
    """Its default 100 trees, in five folds and then on every row."""
    table = pd.read_csv(file.file)
    texts = [name for name, cells in table.items() if cells.dtype == "str"]
    features = table.drop(columns=target).astype(dict.fromkeys(texts, "category"))
    model = LGBMClassifier(n_jobs=2, verbose=-1)
    aucs = cross_val_score(model, features, table[target], scoring="roc_auc", cv=5)
    model.fit(features, table[target])
    return aucs.mean()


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


def as_onnx(tree):
    """By hand, as skl2onnx does not run on this scikit-learn."""
    is_leaf = tree.children_left < 0
    leaves = np.flatnonzero(is_leaf).tolist()
    node = helper.make_node(
        "TreeEnsembleRegressor",
        ["X"],
        ["risk"],
        domain="ai.onnx.ml",
        n_targets=1,
        nodes_treeids=[0] * tree.node_count,
        nodes_nodeids=range(tree.node_count),
        nodes_modes=np.where(is_leaf, "LEAF", "BRANCH_LEQ").tolist(),
        nodes_featureids=tree.feature.clip(0).tolist(),
        nodes_values=tree.threshold.clip(max=1e38).tolist(),
        nodes_truenodeids=tree.children_left.clip(0).tolist(),
        nodes_falsenodeids=tree.children_right.clip(0).tolist(),
        nodes_missing_value_tracks_true=tree.missing_go_to_left.tolist(),
        target_treeids=[0] * len(leaves),
        target_nodeids=leaves,
        target_ids=[0] * len(leaves),
        target_weights=tree.value[leaves, 0, 1].tolist(),
    )
    given = helper.make_tensor_value_info("X", TensorProto.FLOAT, [None, tree.n_features])
    risk = helper.make_tensor_value_info("risk", TensorProto.FLOAT, [None, 1])
    graph = helper.make_graph([node], "tree", [given], [risk])
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid("ai.onnx.ml", 3)], ir_version=9
    )


@app.post("/onnx")
def convert():
    model = as_onnx(state["tree"].tree_)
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
    (risks,) = state["session"].run(["risk"], {"X": as_row(applicant.features)})
    return {"risk": float(risks[0, 0])}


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
