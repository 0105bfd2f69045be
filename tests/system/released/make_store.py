"""Fills a store with every kind of record, and notes what the service then said of each.

Run it from a checkout of a released commit, with that commit installed:

    PYTHONPATH=. python make_store.py <this folder>/<version>

Every applicant is invented, and the keys open nothing but this store.
"""

import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from tests.live import APPROVED, CREDITOR, DECLINED, LOANS, Server, as_csv, ok, whytree

AWKWARD_COLUMNS = ["score", "ratio", "purpose", "term", "black", "late"]


def awkward_rows(count, seed):
    """Codes, special values, bands, blanks and a protected column."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        score = random.choice([-9, random.integers(500, 800)], p=[0.1, 0.9])
        ratio = random.choice(["<20%", "25", "35", "45", ">60%", "Exempt", ""])
        purpose, term = random.choice([1, 2, 31, 32]), random.choice([36, 60])
        black, late = random.choice(["yes", "no"]), random.choice([-7, 1, 5, 20])
        log_odds = (
            -2.5
            + 2 * (score < 620)
            + 2.5 * (ratio in ("45", ">60%"))
            + 1.5 * (purpose == 2)
            + (term == 60)
            + (black == "yes")
            - 2 * (late == -7)
        )
        yield [score, ratio, purpose, term, black, late, int(random.logistic() < log_odds)]


def train_models(server):
    awkward = as_csv([*AWKWARD_COLUMNS, "bad"], awkward_rows(800, seed=1))
    small = {"method": "auto", "max_leaves": 10, "folds": 2}
    meanings = {"late": {"special": {"-7": "never late"}}}
    models = {
        "auto": server.train(LOANS, "defaulted", holdout=0.2, **small),
        "awkward": server.train(awkward, "bad", columns=meanings, **small),
        "cart": server.train(awkward, "bad", max_depth=3, folds=0),
        "classes": server.train(LOANS, "housing", max_depth=2, folds=2),
        "amounts": server.train(LOANS, "debt_ratio", max_depth=2, folds=2),
    }
    models["revised"] = server.revise(
        models["auto"],
        cutoff=0.6,
        refer_from=0.2,
        knock_outs=[
            {"feature": "bankruptcy", "one_of": ["yes"], "reason": "Bankruptcy", "code": "K1"},
            {"feature": "income", "below": 15000},
        ],
        columns={"income": {"label": "Yearly income", "low": {"code": "I1"}}},
    )
    models["ruled"] = server.revise(models["cart"], knock_outs=[{"feature": "ratio", "below": 20}])
    return {name: model["id"] for name, model in models.items()}


def decide(server, models):
    """Gives a decline that is retried under the key `once`."""
    loans = b"\n".join(LOANS.splitlines()[:21]).replace(b"application_id", b"reference")
    for name in ("auto", "classes", "amounts"):
        ok(server.upload("/predict/batch", loans, model=models[name]))
    for name in ("awkward", "cart", "ruled"):
        applicants = as_csv([*AWKWARD_COLUMNS, "bad"], awkward_rows(30, seed=2))
        headers = {"Idempotency-Key": name}
        ok(server.upload("/predict/batch", applicants, headers, model=models[name]))
    ok(server.upload("/outcomes", loans, model=models["auto"]))
    job = server.upload("/predict/batch", loans, {"Prefer": "respond-async"}, model=models["auto"])
    server.finished(ok(job))

    def answer(features, **fields):
        return server.predict("production", {"bankruptcy": "no"} | features, **fields)

    for odd in ({"bankruptcy": "yes"}, {"bankruptcy": None}, {"years_employed": None}, {}):
        answer(APPROVED | odd)
    declined = answer(DECLINED, reference="APP-1", headers={"Idempotency-Key": "once"})
    path = f"/decisions/{declined['id']}"
    ok(server.get(f"{path}/notice"))
    ok(server.post(f"{path}/reviews", json={"decision": "declined", "reasons": ["Not verified"]}))
    bureau = {"name": "Example Bureau", "address": "3 Example Street"}
    details = {"form": "eu", "applicant_name": "An Applicant", "bureau": bureau}
    ok(server.post(f"{path}/notices", json=details))
    referred = answer(APPROVED | {"late_payments": None})
    ok(server.post(f"/decisions/{referred['id']}/reviews", json={"decision": "approved"}))
    erased = answer(DECLINED | {"income": 27000})
    ok(server.post(f"/decisions/{erased['id']}/erasure", json={"why": "asked for"}))
    answer(DECLINED | {"income": 26000}, reference="no notice yet")
    return declined


def fill(server):
    ok(server.put("/notice-settings", json=CREDITOR | {"show_thresholds": True}))
    models = train_models(server)
    for name in ("revised", "auto"):
        ok(server.put("/aliases/production", json={"model": models[name], "why": name}))
    ok(server.post("/aliases/production/rollback"))
    ok(server.put("/aliases/removed", json={"model": models["cart"]}))
    ok(server.delete("/aliases/removed"))
    declined = decide(server, models)
    ok(server.put(f"/models/{models['cart']}/retirement"))
    paths = [
        "/models",
        "/aliases",
        "/aliases/production/history",
        "/aliases/removed/history",
        "/notice-settings",
        f"/decisions/{declined['id']}",
        f"/decisions/{declined['id']}/notices",
        f"/models/{models['auto']}/monitoring",
        "/decisions?limit=1000",
    ]
    said = {path: ok(server.get(path)) for path in paths}
    return {"models": models, "retried": declined, "said": said}


def main(destination):
    with tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch) / "store"
        roles = [f"--role={role}" for role in ("decide", "train", "release", "audit")]
        keys = {
            name: whytree("keys", "create", name, *roles, store=store).stdout.strip()
            for name in ("live", "revoked")
        }
        whytree("keys", "revoke", "revoked", store=store)
        with Server(scratch) as server:
            server.headers["Authorization"] = f"Bearer {keys['live']}"
            facts = fill(server) | {"keys": keys}
        with closing(sqlite3.connect(store / "whytree.db")) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        shutil.copytree(store / "models", destination / "store/models")
        shutil.copy(store / "whytree.db", destination / "store")
    (destination / "facts.json").write_text(json.dumps(facts, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
