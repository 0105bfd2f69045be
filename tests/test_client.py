import json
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
        "whytree.tree",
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
            client.predict("client", DECLINED | {"income": float("nan")})
        with pytest.raises(whytree.InvalidInput, match="`target`"):
            client.train(LOANS, "nothing")
        with pytest.raises(whytree.NotFound):
            client.model("nothing")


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
    assert json.loads(run("models", "nothing", "--json", code=1))["code"] == "unknown_model"
    assert "cannot be read" in run("train", tmp_path / "absent.csv", "--target", "y", code=1)
    assert "NAME=VALUE" in run("predict", model["id"], "income", code=2)
    assert "whytree serve" in run("models", "--url", f"http://127.0.0.1:{free_port()}", code=3)
