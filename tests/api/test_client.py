import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

import whytree
from tests import live
from tests.live import DECLINED, LOANS, ROOT, free_port, rows_of


def test_the_client_imports_no_server_code():
    code = "import sys, whytree, whytree.cli; whytree.Client; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {
        "fastapi",
        "starlette",
        "uvicorn",
        "numpy",
        "polars",
        "sqlalchemy",
        "whytree.model",
    }


def test_the_client_covers_a_models_life(server):
    stages = []
    with whytree.Client(server.url) as client:
        assert client.inspect(LOANS)["rows"] == 2000
        columns = {"income": {"label": "Income"}}
        model = client.train(
            ROOT / "examples/loans.csv",
            "defaulted",
            method="cart",
            max_depth=3,
            columns=columns,
            exclude=["housing"],
            on_progress=stages.append,
        )
        assert stages[-1].state == "done" and model.id in [each.id for each in client.models()]
        assert client.import_model(client.export(model.id)) == model
        revised = client.revise(model.id, refer_from=0.01)
        assert [client.release("client", each.id).model for each in (model, revised)] == [
            model.id,
            revised.id,
        ]
        assert client.roll_back("client").model == model.id
        client.delete(revised.id)
        answer = client.predict("client", DECLINED, reference="from the client")
        assert answer.principal_reasons[0].feature.replace("_", " ") in client.notice(answer.id)
        assert client.review(answer.id, "approved").number == 1
        assert [each.final_decision for each in client.decisions(reference="from the client")] == [
            "approved"
        ]
        assert client.replay(answer.id).matches and client.decision(answer.id).alias == "client"
        assert (
            len(rows_of(client.predict_batch("client", LOANS)))
            == client.monitoring("client")["total"] - 1
            == 2000
        )
        assert len(client.report("client")["leaves"]) == model.leaves
        with pytest.raises(whytree.InvalidInput, match="'income'"):
            client.predict("client", DECLINED | {"income": float("inf")})
        with pytest.raises(whytree.InvalidInput, match="`target`"):
            client.train(LOANS, "nothing")
        with pytest.raises(whytree.NotFound):
            client.model("nothing")


def test_the_client_has_a_method_for_every_route(tmp_path):
    with live.Server(tmp_path) as server, whytree.Client(server.url) as client:
        assert client.health()["status"] == client.liveness()["status"] == "ok"
        assert client.notice_settings() is None and client.me().name == "local"
        assert "<li>a &lt; b</li>" in client.sample_notice(["a < b"])
        assert client.set_notice_settings(**live.CREDITOR) == client.notice_settings()
        model = client.train(LOANS, "defaulted", method="cart", max_depth=3).id
        other = client.revise(model, cutoff=0.9).id
        assert client.compare(model, other, LOANS)["rows"] == client.inspect(LOANS)["rows"]
        assert client.group_rates(model, LOANS, "defaulted")["groups"][0]["rows"] > 0
        assert client.import_model(client.export(model)).id == client.report(model)["model"]
        assert client.checks(model) and len(list(client.models())) == 2
        dataset = client.keep_dataset(LOANS, "loans")
        assert client.datasets() == [client.dataset(dataset.id)] == [dataset]
        assert client.evaluate(model, dataset) == client.evaluate(model, dataset=dataset.id)
        ask = client.candidates(model, 0, dataset)["candidates"][1]["ask"]
        assert client.preview(model, dataset=dataset, edits=[{"node": 0, "ask": ask}])["checks"]
        assert client.rename(model, "First").name in client.document(model, dataset)
        assert client.policy(model)["rules"][0]["text"] in client.export(model, "policy")
        assert client.train(dataset, "defaulted", method="cart", max_depth=3).id == model
        client.delete_dataset(dataset)
        for each in (model, other):
            client.release("live", each)
        assert client.roll_back("live").model == client.alias("live").model == model
        answer = client.predict("live", DECLINED, reference="APP-0001")
        assert client.upload_outcomes(model, LOANS)["matched"] == client.monitoring(model)["total"]
        notice = client.issue_notice(answer.id, applicant_name="A. Applicant")
        assert client.notices(answer.id) == [notice] and client.notice(answer.id) == notice.text
        assert client.review(answer.id, "approved") and client.replay(answer.id).matches
        assert [client.erase(answer.id, "asked for")] == [client.decision(answer.id)]
        assert rows_of(client.export_decisions())[0]["id"] == next(client.decisions()).id
        jobs = []
        client.predict_batch(model, LOANS, record=False, on_progress=jobs.append)
        assert client.cancel_job(jobs[0].id) == client.job(jobs[0].id) == jobs[-1]
        client.remove_alias("live")
        assert client.aliases() == []
        for change in (client.retire, client.reinstate, client.delete):
            change(other)
        client.metrics()
        called = set(
            re.findall(r'_count\{method="(\w+)",route="([^"]+)",status="2', client.metrics())
        )
    paths = json.loads((ROOT / "openapi/openapi.json").read_text())["paths"]
    assert called == {(method.upper(), path) for path in paths for method in paths[path]}


def test_a_lost_answer_is_retried_only_where_that_is_safe(server, loans):
    class LosesEveryOtherAnswer(BaseHTTPRequestHandler):
        calls = 0

        def do_POST(self):
            body, key = (
                self.rfile.read(int(self.headers["Content-Length"])),
                self.headers["Idempotency-Key"],
            )
            answer = httpx.post(
                server.url + self.path,
                content=body,
                headers={"Idempotency-Key": key} if key else {},
            )
            type(self).calls += 1
            if self.calls % 2 == 0:
                self.send_response_only(answer.status_code)
                self.end_headers()
                self.wfile.write(answer.content)

    with HTTPServer(("127.0.0.1", 0), LosesEveryOtherAnswer) as relay:
        threading.Thread(target=relay.serve_forever).start()
        try:
            with whytree.Client(f"http://127.0.0.1:{relay.server_port}") as client:
                answer = client.predict(loans["id"], DECLINED, reference="lost once")
                with pytest.raises(whytree.Unavailable):
                    client.review(answer.id, "approved")
        finally:
            relay.shutdown()
    (record,) = server.get("/decisions", params={"reference": "lost once"}).json()["decisions"]
    assert (LosesEveryOtherAnswer.calls, record["id"], len(record["reviews"])) == (3, answer.id, 1)


def test_the_commands(server, tmp_path):
    def run(*arguments, code=0):
        result = live.whytree(*arguments, url=server.url)
        assert result.returncode == code, result.stderr
        return result.stderr if code else result.stdout

    file = ROOT / "examples/loans.csv"
    model = json.loads(
        run(
            "train",
            file,
            "--target",
            "defaulted",
            "--method",
            "cart",
            "--option",
            "max_depth=2",
            "--json",
        )
    )
    shown = run("models", model["id"])
    assert model["rules"][0] in shown and model["id"] in run("models")
    assert "default_cutoff" in {check["code"] for check in model["checks"]}
    assert all(check["message"] in shown and check["remedy"] in shown for check in model["checks"])
    features = [f"{name}={value}" for name, value in DECLINED.items()]
    assert run("predict", model["id"], *features).startswith("declined")
    assert "id" not in json.loads(run("predict", model["id"], *features, "--no-record", "--json"))
    run("predict", model["id"], "--file", file, "--no-record", "-o", tmp_path / "out.csv")
    assert len(rows_of((tmp_path / "out.csv").read_text())) == 2000
    assert run("export", model["id"], "--format", "text").splitlines() == model["rules"]
    trained = run("train", file, "--target", "defaulted", "--max-leaves", "6", "--name", "Small")
    small = re.search(r"Model (\w+) \(Small\)", trained)[1]
    assert trained.startswith("Left out") and run("export", small, "--format", "policy") in trained
    assert model["checks"][0]["message"] in run("checks", model["id"])
    assert re.search(r"\nrent +[\d,]+ ", run("evaluate", small, file, "--by", "housing"))
    assert "lent to adverse" in run("evaluate", small, file, "--amount", "income")
    assert "swap in" in run("compare", model["id"], small, file)
    assert "unchanged" in run("compare", model["id"], model["id"], "--since", "2020-01-01")
    assert f"is model {small}" in run("release", "from-a-terminal", small, "--why", "Tried out")
    assert "Tried out" in run("document", "from-a-terminal")
    assert json.loads(run("models", "nothing", "--json", code=1))["code"] == "unknown_model"
    assert "cannot be read" in run("train", tmp_path / "absent.csv", "--target", "y", code=1)
    assert "NAME=VALUE" in run("predict", model["id"], "income", code=2)
    assert "whytree serve" in run("models", "--url", f"http://127.0.0.1:{free_port()}", code=3)
