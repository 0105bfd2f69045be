"""Real servers and a real PostgreSQL, on loopback."""

import csv
import io
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

import httpx
import psutil
import pytest
from sqlalchemy import text

from whytree.server.storage.store import database_at

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(sys.executable).parent
LOANS = (ROOT / "examples" / "loans.csv").read_bytes()
DECLINED = {
    "income": 28000,
    "debt_ratio": 55,
    "years_employed": 1,
    "late_payments": 3,
    "housing": "rent",
}
APPROVED = {
    "income": 80000,
    "debt_ratio": 20,
    "years_employed": 9,
    "late_payments": 0,
    "housing": "own",
}
CREDITOR = {
    "creditor_name": "Example Lending",
    "creditor_address": "1 Example Street",
    "agency_name": "Example Agency",
    "agency_address": "2 Example Street",
}
RELEASED_COMMIT = "243d414"
ASYNC = {"Prefer": "respond-async"}
_CUTOFFS = count(4001)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
    return result


def many_loans(times):
    return LOANS + LOANS.partition(b"\n")[2] * (times - 1)


def clean_environment(**settings):
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith("WHYTREE_")
    }
    return inherited | {f"WHYTREE_{name.upper()}": str(value) for name, value in settings.items()}


def whytree(*arguments, **settings):
    command = [BIN / "whytree", *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, env=clean_environment(**settings), timeout=120
    )


def as_csv(header, rows):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(
        [header.split(",") if isinstance(header, str) else header, *rows]
    )
    return out.getvalue().encode()


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def ok(response):
    assert response.is_success, response.text
    return response.json() if "json" in response.headers.get("content-type", "") else response.text


def refused(response, status, *words):
    """Checks the one error shape, and that the detail has these words. Gives the code."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    problem = response.json()
    assert set(problem) - {"field"} == {"type", "title", "status", "code", "detail"}
    assert problem["status"] == status
    for word in words:
        assert word in problem["detail"], problem["detail"]
    return problem["code"]


class Lender:
    """What a test does alike through a server and through the library."""

    def train(self, data, target="y", **options):
        return ok(self.try_training(data, target, **options))

    def train_loans(self, **options):
        return self.train(LOANS, "defaulted", **{"max_depth": 4, "min_leaf_rows": 20} | options)

    def predict(self, model, features, **fields):
        return ok(self.try_predicting(model, features, **fields))


class Server(Lender, httpx.Client):
    """`whytree serve` in a process of its own, and a client for it."""

    def __init__(self, folder, command=(BIN / "whytree", "serve"), **settings):
        self.folder, self.command, self.port = (
            Path(folder),
            command,
            settings.get("port") or free_port(),
        )
        self.store, self.log = self.folder / "store", self.folder / "log"
        self.settings = {"store": self.store, "port": self.port} | settings
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__(base_url=self.url, timeout=300, trust_env=False)
        self.temporary = self.folder / "temporary"
        self.temporary.mkdir(parents=True, exist_ok=True)
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                cwd=self.folder,
                env=clean_environment(**self.settings) | {"TMPDIR": str(self.temporary)},
                stdout=log,
                stderr=log,
            )
        wait_for(self.is_ready)

    def is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.get("/health").is_success
        except httpx.TransportError:
            return False

    def job_processes(self):
        children = psutil.Process(self.process.pid).children()
        commands = {}
        for child in children:
            with suppress(psutil.NoSuchProcess):
                commands[child] = " ".join(child.cmdline())
        return [child for child, command in commands.items() if "spawn_main" in command]

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.wait(60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
        self.stop()

    def upload(self, path, data, headers=None, test_file=None, **fields):
        files = {"file": ("file.csv", data)} | (
            {"test_file": ("test.csv", test_file)} if test_file else {}
        )
        fields = {
            name: json.dumps(value) if isinstance(value, dict) else value
            for name, value in fields.items()
        }
        return self.post(path, files=files, data=fields, headers=headers)

    def try_training(self, data, target="y", **options):
        return self.upload("/models", data, target=target, **{"method": "cart"} | options)

    def own_model(self, **revision):
        """One that no other test has."""
        return self.revise(self.train_loans(), cutoff=next(_CUTOFFS) / 10_000, **revision)

    def exported(self, **filters):
        return rows_of(ok(self.get("/decisions/export", params=filters)))

    @property
    def location(self):
        return self.settings.get("database_url") or str(self.store)

    def sql(self, statement, **parameters):
        """Behind the service's back. Gives the first value, if there is one."""
        with closing(database_at(self.location, False)) as database, database.reading() as open_:
            result = open_.execute(text(statement), parameters)
            value = result.scalar() if result.returns_rows else None
            open_.commit()
        return value

    def stored_rows(self, model):
        """Be they records or not."""
        return self.sql("SELECT count(*) FROM decisions WHERE model = :id", id=model["id"])

    def begin_upload(self, path, data, sent=None, **fields):
        """Sends that many bytes, or all. Gives the open socket, and the bytes that are left."""
        request = self.build_request("POST", path, files={"file": data}, data=fields)
        head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
        body, connection = request.read(), socket.create_connection(("127.0.0.1", self.port), 60)
        connection.sendall(f"POST {path} HTTP/1.1\r\n{head}\r\n".encode() + body[:sent])
        return connection, body[len(body[:sent]) :]

    def try_predicting(self, model, features, headers=None, **fields):
        name = model if isinstance(model, str) else model["id"]
        return self.post(
            "/predict", json={"model": name, "features": features, **fields}, headers=headers
        )

    def batch(self, model, data, **fields):
        return rows_of(
            ok(self.upload("/predict/batch", data, model=model["id"], **{"record": False} | fields))
        )

    def revise(self, model, **revision):
        return ok(self.post(f"/models/{model['id']}/revisions", json=revision))

    def report(self, model):
        return ok(self.get(f"/models/{model['id']}/report"))

    def export(self, model, format):
        response = self.get(f"/models/{model['id']}/export", params={"format": format})
        assert response.is_success, response.text
        return response.text

    def finished(self, job):
        def ended():
            state = ok(self.get(f"/jobs/{job['id']}"))
            return state if state["state"] not in ("queued", "running") else None

        return wait_for(ended, 120)


@contextmanager
def dask(*arguments, **environment):
    process = subprocess.Popen(
        [BIN / "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"],
        env=os.environ | environment,
        stderr=subprocess.DEVNULL,
    )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


class Postgres:
    @staticmethod
    def programs():
        """The folder with `pg_ctl`, or None."""
        found = shutil.which("pg_ctl") or max(
            Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None
        )
        return found and Path(found).resolve().parent

    def __init__(self):
        self.folder, self.port, self.databases = (
            tempfile.mkdtemp(prefix="whytree-pg-"),
            free_port(),
            0,
        )
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync")
        self.start()

    def _run(self, program, *arguments):
        command = [self.programs() / program, *arguments]
        subprocess.run(
            command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL
        )

    def start(self):
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")

    def crash(self):
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def new_database(self):
        self.databases += 1
        name = f"test{self.databases}"
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "test", name)
        return f"postgresql://test@127.0.0.1:{self.port}/{name}"

    @contextmanager
    def behind_pgbouncer(self):
        """The URL of a new database, through a pool of two sessions in transaction mode."""
        program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
        if not program:
            pytest.skip("PgBouncer is not installed")
        url, port = self.new_database(), free_port()
        settings = Path(self.folder, "pgbouncer.ini")
        settings.write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port} user=test\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 2\n"
        )
        log = Path(self.folder, "pgbouncer.log")
        with log.open("wb") as out:
            process = subprocess.Popen([program, settings], user=self.user, stderr=out)
        try:
            wait_for(lambda: "process up" in log.read_text())
            yield url.replace(f":{self.port}/", f":{port}/")
        finally:
            process.kill()
            process.wait()

    def close(self):
        self.crash()
        shutil.rmtree(self.folder)
