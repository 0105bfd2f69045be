import subprocess

from tests.live import BIN, CREDITOR, DECLINED, ROOT, Server, ok
from whytree.answers import Answer
from whytree.server.api import examples
from whytree.server.api.openapi import published_files

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance"
CHECKS += ",response_schema_conformance"


def test_the_published_files_are_current():
    for name, text in published_files().items():
        assert (ROOT / "openapi" / name).read_text() == text, "run `make openapi`"


def test_the_examples_are_sound(server, loans):
    assert (
        Answer(**examples.PREDICT_ANSWER).model_dump(exclude_unset=True) == examples.PREDICT_ANSWER
    )
    revision = examples.REVISION | {
        "columns": {"years_employed": examples.REVISION["columns"]["years"]}
    }
    assert server.revise(loans, **revision)["cutoff"] == 0.4


def test_schemathesis_finds_no_500_and_no_answer_outside_the_schema(tmp_path):
    with Server(tmp_path) as server:
        model = server.train_loans()
        ok(server.put("/notice-settings", json=CREDITOR))
        ok(server.put("/aliases/production", json={"model": model["id"]}))
        # With real names in the paths, the requests get past the 404s.
        known = {"model": "production", "id": server.predict(model, DECLINED)["id"]}
        (tmp_path / "schemathesis.toml").write_text(
            "[parameters]\n"
            + "".join(f'"path.{name}" = "{value}"\n' for name, value in known.items())
        )
        command = [BIN / "schemathesis", "run", ROOT / "openapi/openapi.json", "--url", server.url]
        options = [
            "--checks",
            CHECKS,
            "--seed",
            "1",
            "--max-examples",
            "15",
            "--phases",
            "examples,coverage,fuzzing",
        ]
        result = subprocess.run(
            [*command, *options], cwd=tmp_path, capture_output=True, text=True, timeout=900
        )
        assert result.returncode == 0, result.stdout[-6000:]
        assert "Unexpected" not in server.log.read_text()
