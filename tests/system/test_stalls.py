"""Nobody holds up anybody else, and a limit is met with a clear refusal."""

import hashlib
import json
import os
import resource
import signal
import socket
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import polars as pl
import psutil
import pytest

from tests.live import DECLINED, LOANS, Server, as_csv, ok, refused, wait_for
from whytree.data.applicant_file import read_applicant_table
from whytree.data.options import FileOptions
from whytree.model.features import Feature


def noise(rows):
    random = np.random.default_rng(0)
    columns = {name: random.normal(size=rows).round(4) for name in "abcdefghijkl"}
    return pl.DataFrame(columns | {"y": random.integers(2, size=rows)}).write_csv().encode()


def with_its_id(document):
    content = {name: value for name, value in document.items() if name != "id"}
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return content | {"id": hashlib.sha256(canonical.encode()).hexdigest()[:24]}


def test_a_model_that_is_slow_to_load_holds_up_no_other(tmp_path):
    with Server(tmp_path) as server, ThreadPoolExecutor(1) as pool:
        slow, others = server.own_model(), [server.own_model() for _ in range(2)]
        server.predict(others[0], DECLINED)
        file = server.store / "models" / f"{slow['id']}.json"
        document = file.read_bytes()
        file.unlink()
        os.mkfifo(file)  # reading it lasts for as long as this test likes
        waiting = pool.submit(server.predict, slow, DECLINED)
        with file.open("wb") as pipe:
            for model in others:
                assert server.predict(model, DECLINED)["decision"] == "declined"
            assert not waiting.done()
            pipe.write(document)
        assert waiting.result()["decision"] == "declined"


def test_a_tree_of_many_leaves_gives_its_reasons_and_its_report(on_each_database):
    server = on_each_database
    model = server.train(noise(60_000), adverse="1", folds=0)
    model = server.revise(model, columns={"a": {"reason": "One sentence for both ways"}})
    assert model["leaves"] > 10_000 and "too low for one" in model["warnings"][-1]
    possible = {reason["text"] for reason in server.report(model)["reasons"]}
    applicants = np.random.default_rng(1).normal(size=(40, 12)).tolist()
    answers = [
        server.predict(model, dict(zip("abcdefghijkl", each, strict=True))) for each in applicants
    ]
    given = {reason["text"] for answer in answers for reason in answer["principal_reasons"]}
    assert given and given <= possible


def test_a_model_that_could_not_be_imported_is_not_trained(server):
    before = ok(server.get("/models"))
    distinct = as_csv("x,y", [(row, row * 1.5) for row in range(50_100)])
    response = server.try_training(distinct, task="regression", folds=0, allow="x")
    assert refused(response, 422, "50,000 leaves", "`max_leaves`") == "tree_too_large"
    labels = as_csv(
        "x,z,y", [(row % 61, row // 61, f"label {row * 7 % 1000}") for row in range(1500)]
    )
    response = server.try_training(labels, task="classification", folds=0)
    assert refused(response, 422, "64 MiB") == "tree_too_large"
    assert ok(server.get("/models")) == before


def test_silent_uploads_take_no_place_in_the_queue_and_are_dropped(tmp_path):
    with Server(tmp_path, upload_silence_seconds=3) as server, ExitStack() as stack:
        uploads = [
            server.begin_upload("/models", LOANS, 300, target="defaulted") for _ in range(20)
        ]
        connections = [stack.enter_context(connection) for connection, _ in uploads]
        assert server.train_loans()["leaves"] > 1
        slow, rest = server.begin_upload("/datasets/inspect", LOANS, 300)
        with slow:
            for part in np.array_split(np.frombuffer(rest, np.uint8), 4):
                time.sleep(1)
                slow.sendall(part.tobytes())
            assert slow.recv(12) == b"HTTP/1.1 200"
        assert {connection.recv(12) for connection in connections} == {b"HTTP/1.1 408"}
        wait_for(lambda: not list(server.temporary.glob("*/file")))


def test_workers_end_with_their_parent(tmp_path):
    with Server(tmp_path, workers=2) as server:
        family = psutil.Process(server.process.pid).children(recursive=True)
        server.stop(signal.SIGKILL)

        def is_alive(process):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

        wait_for(lambda: not any(map(is_alive, family)))
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", server.port))


def test_a_rule_with_too_many_values_is_refused(server, loans):
    rule = {"feature": "employer", "one_of": [f"name {at}" for at in range(50_000)]}
    response = server.post(f"/models/{loans['id']}/revisions", json={"knock_outs": [rule]})
    refused(response, 422, "over 1,000 values")


def test_a_model_that_does_not_fit_in_memory_is_not_called_damaged(tmp_path):
    with Server(tmp_path) as server:
        model = server.train(noise(60_000), adverse="1", folds=0)
        server.predict(server.train_loans(), DECLINED)
        process, path = (
            psutil.Process(server.process.pid),
            f"/models/{model['id']}/export?format=text",
        )
        room = process.memory_info().data + (40 << 20)
        process.rlimit(resource.RLIMIT_DATA, (room, resource.RLIM_INFINITY))
        assert refused(server.get(path), 503, "memory") == "out_of_memory"
        process.rlimit(resource.RLIMIT_DATA, (resource.RLIM_INFINITY,) * 2)
        ok(server.get(path))


def places_of_values(part, place=()):
    """Two of each list are enough."""
    if isinstance(part, dict | list):
        for key in part if isinstance(part, dict) else {0, len(part) - 1} if part else ():
            yield from places_of_values(part[key], (*place, key))
    else:
        yield place, part


def test_an_import_with_an_extreme_value_is_refused_or_works(on_each_database):
    server = on_each_database
    text = server.export(server.train_loans(max_depth=1, folds=2), "json")
    extremes = {int: [2**63, -1], float: [1e308, -1e308, 5e-324], str: ["a\0b"]}
    faults = []
    for place, value in places_of_values(json.loads(text)):
        for extreme in extremes.get(type(value), ()):
            part = document = json.loads(text)
            for key in place[:-1]:
                part = part[key]
            part[place[-1]] = extreme
            responses = [server.post("/model-imports", json=with_its_id(document))]
            if responses[0].is_success:
                model = responses[0].json()
                responses += [
                    server.get(f"/models/{model['id']}/{each}")
                    for each in ("report", "checks", "monitoring")
                ]
                responses.append(server.try_predicting(model, DECLINED))
            faults += [
                (place, extreme, each.url.path[-10:])
                for each in responses
                if each.status_code >= 500
            ]
    assert faults == []


@pytest.mark.parametrize("filler", [b"\n", b",\n", b"1\n"])
def test_memory_keeps_in_step_with_the_file(filler):
    row = b",".join([b"1"] * 2000) + b"\n"
    data = ",".join(f"c{at}" for at in range(2000)).encode() + b"\n" + row * 2
    data += filler * 100_000 + row
    tracemalloc.start()
    table = read_applicant_table(data, FileOptions(), [Feature(name="c1", type="number")])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(table.frame) == (3 if filler == b"\n" else 100_003)
    assert peak + table.frame.estimated_size() < 100e6
