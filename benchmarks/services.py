"""Whytree and its peers as live servers on loopback, and the tools that drive them."""

import json
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.live import ROOT, Server, free_port

_SCRIPT = """
local requests, at = {}, 0
init = function(arguments)
  local headers = {["Content-Type"] = "application/json", ["Authorization"] = arguments[2]}
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, headers, body)
  end
end
request = function() at = at % #requests + 1; return requests[at] end
done = function(_, latency) print("latency", latency:percentile(50), latency:percentile(99)) end
"""


@contextmanager
def whytree_and_peers(**settings):
    with tempfile.TemporaryDirectory(prefix="whytree-bench-") as name:
        folder, port = Path(name), free_port()
        uvicorn = [
            sys.executable,
            "-m",
            "uvicorn",
            "benchmarks.peer_service:app",
            "--app-dir",
            ROOT,
        ]
        command = [*uvicorn, "--port", str(port), "--no-access-log"]
        with (
            Server(folder / "ours", **settings) as ours,
            Server(folder / "peers", command, port=port) as peers,
        ):
            yield ours, peers


def written(server, table, name="table.csv"):
    table.write_csv(path := server.folder / name)
    return path


def post_file(server, path, file, **fields):
    """curl, because a Python client would take a core from the server. Gives the answer's file."""
    form = [part for name, value in fields.items() for part in ("-F", f"{name}={value}")]
    answer = server.folder / "answer"
    subprocess.run(
        ["curl", "-sSf", "-o", answer, "-F", f"file=@{file}", *form, server.url + path], check=True
    )
    return answer


def train_file(server, file, **options):
    options = {"target": "y", "adverse": 1, "method": "cart", "folds": 0} | options
    return json.loads(post_file(server, "/models", file, **options).read_text())


def drive(server, path, bodies, connections, seconds=4, key=None):
    """Requests a second, and the median and 99th percentile in milliseconds, from wrk."""
    script, lines = server.folder / "load.lua", server.folder / "bodies"
    script.write_text(_SCRIPT)
    lines.write_text("".join(json.dumps(body) + "\n" for body in bodies))
    command = [
        "wrk",
        "--timeout=30s",
        "-t1",
        f"-c{connections}",
        f"-d{seconds}s",
        "-s",
        script,
        server.url + path,
        "--",
        lines,
    ]
    report = subprocess.check_output([*command, *([f"Bearer {key}"] if key else [])], text=True)
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    median, slowest = (
        float(each) / 1000 for each in re.search(r"latency\t(\d+)\t(\d+)", report).groups()
    )
    return float(re.search(r"Requests/sec:\s+(\S+)", report)[1]), median, slowest
