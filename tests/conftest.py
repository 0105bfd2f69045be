import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.live")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    from tests.live import CREDITOR, Server, ok

    with Server(tmp_path_factory.mktemp("shared")) as running:
        ok(running.put("/notice-settings", json=CREDITOR))
        yield running


@pytest.fixture(scope="session")
def library():
    from tests.in_process import InProcess

    return InProcess()


@pytest.fixture(scope="session")
def loans(server):
    return server.train_loans()


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    """The settings for a new store of each kind."""
    return _new_database(request)


@pytest.fixture(scope="session", params=["sqlite", "postgres"])
def on_each_database(request, tmp_path_factory):
    """A shared server. Each test uses models, aliases and references of its own."""
    from tests.live import Server

    with Server(tmp_path_factory.mktemp(request.param), **_new_database(request)) as running:
        yield running


def _new_database(request):
    if request.param == "sqlite":
        return {}
    return {"database_url": request.getfixturevalue("postgres").new_database()}


@pytest.fixture(scope="session")
def postgres():
    from tests.live import Postgres

    if not Postgres.programs():
        pytest.skip("PostgreSQL is not installed")
    running = Postgres()
    yield running
    running.close()
