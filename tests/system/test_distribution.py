"""The README, the manual and the Dockerfile, as a newcomer would follow them."""

import json
import re
import shutil
import subprocess
import sys

from tests.live import BIN, CREDITOR, DECLINED, ROOT, Server, clean_environment, ok, refused
from whytree.learn.options import TrainingOptions
from whytree.server.settings import Settings


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_examples_run_as_typed(tmp_path):
    with Server(tmp_path) as server:

        def run(*command):
            return subprocess.check_output(
                command, cwd=ROOT, env=clean_environment(url=server.url), text=True
            )

        printed = run(
            "bash", "-ec", blocks("README.md", "bash")[0].replace("localhost:8000", server.url)
        )
        for part in blocks("README.md", "text")[0].split("…"):
            assert " ".join(part.split()) in " ".join(printed.split())
        assert run(sys.executable, "-c", blocks("README.md", "python")[0]) == "declined\n"
        ok(
            server.post(
                "/models/production/revisions", content=blocks("docs/deciding.md", "json")[0]
            )
        )
        run(sys.executable, "-c", blocks("docs/client.md", "python")[0])
        assert ok(server.get("/models/production"))["leaves"] <= 8


def test_the_notebook_page_runs_from_an_installed_wheel(tmp_path):
    pip = [BIN / "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, ROOT], check=True)
    (wheel,), site = tmp_path.glob("*.whl"), tmp_path / "site"
    subprocess.run([*pip, "install", "--no-deps", "--target", site, wheel], check=True)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    program = (
        "import doctest, sys, whytree; print(whytree.__file__); "
        "print(*doctest.testfile(sys.argv[1], False, optionflags=doctest.ELLIPSIS))"
    )
    command = [sys.executable, "-c", program, ROOT / "docs/library.md"]
    environment = clean_environment() | {"PYTHONPATH": str(site)}
    printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    examples = (ROOT / "docs/library.md").read_text().count(">>> ")
    assert printed == f"{site}/whytree/__init__.py\n0 {examples}\n"


def test_every_setting_and_option_is_in_the_manual():
    deployment, training, scorecards = (
        (ROOT / "docs" / f"{page}.md").read_text()
        for page in ("deployment", "training", "scorecards")
    )
    training += scorecards
    assert [
        name for name in Settings.model_fields if f"`WHYTREE_{name.upper()}`" not in deployment
    ] == []
    assert [name for name in TrainingOptions.model_fields if f"`{name}`" not in training] == []


def test_the_example_file_comes_from_the_generator():
    generated = subprocess.check_output([sys.executable, ROOT / "examples/generate.py"])
    assert generated == (ROOT / "examples/loans.csv").read_bytes()


def test_the_dockerfiles_commands_give_a_service_outside_the_checkout(tmp_path):
    """Its own lines, with its folders moved into a temporary one and its address to loopback."""
    dockerfile = (ROOT / "Dockerfile").read_text().replace("/opt/whytree", str(tmp_path / "opt"))
    source = tmp_path / "source"
    shutil.copytree(ROOT / "service", source / "service")
    for name in re.search(r"^COPY (.*) \./$", dockerfile, re.MULTILINE)[1].split():
        shutil.copy(ROOT / name, source)
    install = re.search(r"^RUN (python -m venv .*)$", dockerfile, re.MULTILINE)[1]

    subprocess.run(["bash", "-ec", f"PATH={BIN}:$PATH; {install}"], cwd=source, check=True)
    shutil.rmtree(source)

    check, start = (
        json.loads(found) for found in re.findall(r"CMD (\[.*\])$", dockerfile, re.MULTILINE)
    )
    assert "WHYTREE_FIRST_KEY=true" in dockerfile
    stored = shutil.copytree(ROOT / "model_store/models", tmp_path / "run/store/models")
    with Server(
        tmp_path / "run", [tmp_path / "opt/bin" / start[0], *start[1:]], first_key=True
    ) as server:
        subprocess.run(
            [tmp_path / "opt/bin" / check[0], *check[1:]],
            env=clean_environment(port=server.port),
            check=True,
        )
        refused(server.get("/models"), 401)
        server.stop()
        server.start()
        (key,) = re.findall(r"wt_\S+", server.log.read_text())
        server.headers["Authorization"] = f"Bearer {key}"
        assert len(ok(server.get("/models"))["models"]) == len(list(stored.glob("*.json")))
        ok(server.put("/notice-settings", json=CREDITOR))
        answer = server.predict(server.train_loans(), DECLINED)
        assert "Example Lending" in ok(server.get(f"/decisions/{answer['id']}/notice"))
        assert all(
            server.get(path).is_success
            for path in ("/", "/static/app.js", "/static/plotly/plotly.min.js")
        )
