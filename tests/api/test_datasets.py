import gzip

import pytest

from tests.live import LOANS, Server, many_loans, ok, refused, wait_for, whytree
from whytree.server.services.access import create_key
from whytree.server.services.administration import opened

CART = {"target": "defaulted", "method": "cart", "max_depth": 3}


def test_a_dataset_stands_in_for_its_file_until_it_is_deleted(on_each_database):
    server, data = on_each_database, many_loans(20).replace(b",", b"~")
    dataset = ok(server.upload("/datasets", data, name="2025 <b>", separator="~"))
    assert (dataset["rows"], dataset["bytes"], dataset["columns"][1]) == (
        40_000,
        len(data),
        "income",
    )
    assert dataset in ok(server.get("/datasets"))
    model = ok(server.post("/models", data=CART | {"dataset": dataset["id"]}))
    assert model == ok(server.upload("/models", many_loans(20), **CART))
    fields = {"model": model["id"], "dataset": dataset["id"]}
    evaluation = ok(server.post("/evaluations", data=fields))
    assert evaluation == ok(server.post("/evaluations", json=fields))
    assert evaluation["data"] == model["data"] and evaluation["rows"] == 40_000
    refused(server.upload("/evaluations", LOANS, **fields), 422, "`file` and `dataset`")
    refused(server.post("/evaluations", data={"model": model["id"]}), 422, "`file`", "`dataset`")
    ok(server.delete(f"/datasets/{dataset['id']}"))
    assert (
        server.sql("SELECT count(*) FROM dataset_parts WHERE dataset = :id", id=dataset["id"]) == 0
    )
    assert refused(server.post("/evaluations", data=fields), 404) == "unknown_dataset"
    refused(server.delete(f"/datasets/{dataset['id']}"), 404)
    ok(server.get(f"/models/{model['id']}/document"))


@pytest.mark.parametrize("data", [b"", b"a,b\n", b"a,a\n1,2\n"])
def test_what_cannot_be_read_is_not_kept(server, data):
    before = ok(server.get("/datasets"))
    refused(server.upload("/datasets", data), 422)
    assert ok(server.get("/datasets")) == before


def test_rows_are_kept_only_on_request_are_backed_up_and_leave_no_trace(tmp_path):
    def is_in(folder):
        return any(b"APP-1999" in each.read_bytes() for each in folder.rglob("*") if each.is_file())

    with Server(tmp_path) as server:
        server.train_loans()
        assert not is_in(server.store)
        kept = [ok(server.upload("/datasets", data)) for data in (LOANS, gzip.compress(LOANS))]
        assert is_in(server.store)
        assert whytree("backup", tmp_path / "copy", store=server.store).returncode == 0
        ok(server.delete(f"/datasets/{kept[0]['id']}"))
        assert not is_in(server.store)
        server.sql("INSERT INTO datasets VALUES ('abandoned', 1, NULL)")
        wait_for(lambda: server.sql("SELECT count(*) FROM datasets") == 1)
    with opened(str(tmp_path / "copy")) as store:
        assert store.datasets.data(kept[0]["id"]) == LOANS and len(store.datasets.all()) == 2


def test_only_analysts_reach_a_dataset_and_only_auditors_the_records(tmp_path):
    with opened(str(tmp_path / "store")) as store:
        roles = ("train", "decide", "audit")
        keys = {
            role: {"Authorization": f"Bearer {create_key(store, role, [role])}"} for role in roles
        }
    with Server(tmp_path) as server:
        model = server.train_loans(headers=keys["train"])["id"]
        dataset = ok(server.upload("/datasets", LOANS, keys["train"]))["id"]
        document = f"/models/{model}/document"
        ok(server.get(document, headers=keys["decide"]))
        refused(server.get(document, params={"dataset": dataset}, headers=keys["decide"]), 403)
        fields = {"model": model, "other": model, "recorded": True}
        refused(server.post("/comparisons", data=fields, headers=keys["train"]), 403, "audit")
        ok(server.post("/comparisons", data=fields, headers=keys["audit"]))
