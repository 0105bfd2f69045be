import json
import re
import socket

import pytest

from tests.live import DECLINED, LOANS, ROOT, Server, ok, refused, whytree
from whytree.server.api.gate import PUBLIC_PATHS
from whytree.server.services.access import ROLES, create_key
from whytree.server.services.administration import opened

OPERATIONS = [
    (method, path, operation.get("x-roles"))
    for path, methods in json.loads((ROOT / "openapi/openapi.json").read_text())["paths"].items()
    for method, operation in methods.items()
]
LIMITS = {"max_upload_bytes": 100_000, "max_json_bytes": 2000}


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keyed")
    with opened(str(folder / "store")) as store:
        keys = {role: create_key(store, role, [role]) for role in ROLES} | {
            "all": create_key(store, "all", ROLES)
        }
    with Server(folder, separate_release=True, **LIMITS) as server:
        server.keys = {name: {"Authorization": f"Bearer {key}"} for name, key in keys.items()}
        yield server


@pytest.mark.parametrize(("method", "path", "roles"), OPERATIONS)
def test_every_route_refuses_a_missing_key_and_a_wrong_role(keyed, method, path, roles):
    if roles is None:
        assert path in PUBLIC_PATHS and ok(keyed.request(method, path))["status"] == "ok"
        return
    url = re.sub(r"\{\w+\}", "nothing", path)
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        assert refused(keyed.request(method, url, headers=headers), 401) == "key_needed"
    for role in ROLES:
        response = keyed.request(method, url, headers=keyed.keys[role])
        assert (response.status_code == 403) == (role not in roles)


@pytest.mark.parametrize(
    ("role", "path", "status"),
    [
        (None, "/models", 401),
        ("audit", "/models", 403),
        ("decide", "/models/a/revisions", 403),
        ("train", "/models", 413),
        ("decide", "/predict", 413),
        ("train", "/models/a/revisions", 413),
    ],
)
def test_keys_and_sizes_are_checked_before_the_body_is_sent(keyed, role, path, status):
    key = f"Authorization: {keyed.keys[role]['Authorization']}\r\n" if role else ""
    head = "Host: localhost\r\nContent-Length: 9999999999\r\n"
    head += "Content-Type: multipart/form-data; boundary=x"
    with socket.create_connection(("127.0.0.1", keyed.port), timeout=10) as connection:
        connection.sendall(f"POST {path} HTTP/1.1\r\n{key}{head}\r\n\r\n".encode())
        assert connection.recv(4096).startswith(f"HTTP/1.1 {status}".encode())


def test_a_body_of_unstated_length_meets_the_limit_too(keyed):
    refused(
        keyed.post("/predict", content=iter([b" " * 1500] * 2), headers=keyed.keys["decide"]),
        413,
        "2,000",
    )
    refused(keyed.upload("/models", b"x", keyed.keys["train"], target="y" * 3000), 413, "options")


def test_whoever_trained_a_model_cannot_release_it_or_its_revision(keyed):
    model = keyed.train_loans(headers=keyed.keys["all"])
    revised = ok(
        keyed.post(
            f"/models/{model['id']}/revisions", json={"cutoff": 0.3}, headers=keyed.keys["train"]
        )
    )
    for each in (model, revised):
        refused(
            keyed.put("/aliases/live", json={"model": each["id"]}, headers=keyed.keys["all"]),
            403,
            "someone else",
        )
    assert (
        ok(keyed.put("/aliases/live", json={"model": model["id"]}, headers=keyed.keys["release"]))[
            "by"
        ]
        == "release"
    )
    answer = keyed.predict("live", DECLINED, headers=keyed.keys["decide"])
    assert (
        ok(keyed.get(f"/decisions/{answer['id']}", headers=keyed.keys["audit"]))["caller"]
        == "decide"
    )


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "attacker.example"},
        {"Host": "localhost.attacker.example"},
        {"Origin": "http://attacker.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"X-Forwarded-For": "203.0.113.1"},
        {"Forwarded": "for=203.0.113.1"},
    ],
)
def test_without_keys_only_direct_local_calls_are_answered(server, headers):
    assert refused(server.get("/models", headers=headers), 403) == "not_local"
    assert refused(server.try_training(LOANS, headers=headers), 403) == "not_local"
    ok(server.get("/models", headers={"Origin": server.url}))


def test_another_address_needs_a_key(tmp_path):
    result = whytree("serve", "--host", "0.0.0.0", "--store", tmp_path)
    assert result.returncode == 1 and "whytree keys create" in result.stderr


def test_keys_take_effect_on_a_running_server(tmp_path):
    with Server(tmp_path) as server:
        ok(server.get("/models"))
        key = whytree(
            "keys", "create", "reader", "--role", "audit", store=server.store
        ).stdout.strip()
        headers = {
            "Authorization": f"Bearer {key}",
            "Host": "whytree.example",
            "X-Request-Id": "trace-7",
        }
        refused(server.get("/models"), 401)
        assert server.get("/models", headers=headers).headers["x-request-id"] == "trace-7"
        assert whytree("keys", "revoke", "reader", store=server.store).returncode == 0
        for each in (headers, {}):
            refused(server.get("/models", headers=each), 401)
        assert "revoked" in whytree("keys", "list", store=server.store).stdout
    lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    assert [
        (line["status"], line["caller"]) for line in lines if line["request_id"] == "trace-7"
    ] == [(200, "reader"), (401, None)]
    assert key not in server.log.read_text()
