"""One suite, on SQLite and on PostgreSQL."""

import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event

from tests.live import APPROVED, CREDITOR, DECLINED, LOANS
from whytree.errors import Conflict, InvalidInput, NotFound
from whytree.learn.fit import train
from whytree.learn.options import TrainingOptions
from whytree.model.json_form import dump_model
from whytree.server.notices.disclosures import NoticeSettings
from whytree.server.notices.issuing import Notices
from whytree.server.services import access
from whytree.server.services.catalog import Catalog
from whytree.server.services.deciding import Application, Decisions
from whytree.server.services.records import NewReview, Records
from whytree.server.storage.aliases import Move
from whytree.server.storage.batches import Finished
from whytree.server.storage.copying import copy_store
from whytree.server.storage.decisions import DecisionRow
from whytree.server.storage.ids import batch_ids
from whytree.server.storage.search import Filter
from whytree.server.storage.store import Store
from whytree.server.storage.tables import metadata

MODEL, OTHER = (
    train(LOANS, TrainingOptions(target="defaulted", method="cart", max_depth=depth))
    for depth in (2, 3)
)


@pytest.fixture
def location(database, tmp_path):
    return database.get("database_url", str(tmp_path / "store"))


@pytest.fixture
def catalog(location):
    catalog = Catalog(Store(location))
    for model in (MODEL, OTHER):
        catalog.add(model, "trainer")
    yield catalog
    catalog.store.close()


def decide(catalog, features=DECLINED, count=1, key=None, reference=None):
    return Decisions(catalog).decide(
        [Application(MODEL.id, features, reference, True, "caller", key)] * count
    )


def plain_row(reference, decision="approved", model=MODEL):
    return DecisionRow(model.id, None, "caller", reference, decision, "e", "{}", *[None] * 4)


def write_batch(store, rows):
    """Gives the ids, and what commits them."""
    prefix = store.batches.open("task", "caller", rows[0].model)
    ids = batch_ids(prefix, list(range(len(rows))))
    store.batches.write(prefix, ids, rows, {"e": "{}"})
    return ids, lambda: store.batches.commit(Finished(rows[0].model, prefix), "caller", None)


def in_parallel(work, count=8):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))


def test_migrations_run_once_and_give_the_current_schema(location):
    stores = in_parallel(lambda _: Store(location), 4)
    with stores[0].database.writing() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InvalidInput, match="later release"):
        Store(location)


def test_models_keep_their_bytes_and_their_authors(catalog):
    models = catalog.store.models
    catalog.add(MODEL, "second")
    assert models.document(MODEL.id) == dump_model(MODEL)
    assert models.authors(MODEL.id) == {"trainer", "second"}
    first = catalog.page(1, None)
    assert [each.id for each in first.models + catalog.page(1, first.next).models] == [
        OTHER.id,
        MODEL.id,
    ]
    decide(catalog)
    with pytest.raises(Conflict):
        catalog.delete(MODEL.id)
    catalog.delete(OTHER.id)
    with pytest.raises(NotFound):
        catalog.find(OTHER.id)


def test_concurrent_moves_leave_an_unbroken_history(catalog):
    aliases = catalog.store.aliases
    in_parallel(lambda at: aliases.move(Move("live", (MODEL, OTHER)[at % 2].id, "releaser")))
    history = aliases.history("live")
    assert [move.previous for move in history] == [*(move.model for move in history[1:]), None]
    assert catalog.resolve("live") == (history[0].model, False)


def test_one_key_gives_one_record_across_writers(catalog):
    answers = in_parallel(lambda _: decide(catalog, count=3, key="same"))
    assert len({answer["id"] for each in answers for answer in each}) == 1
    assert len(catalog.store.decisions.page(Filter(), 100, None)) == 1


def test_follow_ups_are_numbered_and_a_notice_is_issued_once(catalog):
    (answer,), records = decide(catalog), Records(catalog)
    notices = Notices(records, None)
    notices.set_settings(NoticeSettings(**CREDITOR))
    assert {
        each.number for each in in_parallel(lambda _: notices.current(answer["id"], None, "caller"))
    } == {1}
    reviews = in_parallel(
        lambda _: records.review(answer["id"], NewReview(decision="approved"), "caller")
    )
    assert sorted(review.number for review in reviews) == list(range(1, 9))
    assert records.erase(answer["id"], "auditor", "asked").inputs is None


def test_outcomes_count_once_for_each_reference(catalog):
    decisions = catalog.store.decisions
    decide(catalog, count=2, reference="a")
    decide(catalog, APPROVED, reference="b")
    decisions.set_outcomes([("a", False), ("b", False), ("c", True)])
    assert decisions.models_of_outcomes("abc") == {"a": {MODEL.id}, "b": {MODEL.id}}
    decisions.set_outcomes([("a", True)])
    assert sorted(
        (row.is_adverse, row.times) for row in decisions.outcome_counts(Filter(model=MODEL.id))
    ) == [
        (False, 1),
        (True, 1),
    ]
    assert sorted(row.times for row in decisions.counts(Filter())) == [1, 2]


def test_a_job_that_has_ended_stays_ended(catalog, tmp_path):
    jobs = catalog.store.jobs
    jobs.add("job", "batch", "caller")
    (tmp_path / "output").write_bytes(data := bytes(range(256)) * 20_000)
    jobs.save_output("job", tmp_path / "output")
    assert (jobs.update("job", state="cancelled"), jobs.update("job", state="done")) == (
        True,
        False,
    )
    assert (jobs.get("job", "caller").state, b"".join(jobs.output("job"))) == ("cancelled", data)


def test_keys_are_stored_hashed(catalog):
    key = access.create_key(catalog.store, "scorer", ["decide"])
    assert key not in str(catalog.store.keys.all())
    assert access.callers_by_hash(catalog.store)[access.key_hash(key.encode())].name == "scorer"
    catalog.store.keys.revoke("scorer")
    assert access.callers_by_hash(catalog.store) == {}
    with pytest.raises(Conflict):
        access.create_key(catalog.store, "scorer", ["audit"])


def test_a_backup_taken_under_load_replays_every_decision(catalog, tmp_path):
    before = [answer["id"] for answer in decide(catalog, count=300)]
    catalog.store.aliases.move(Move("live", MODEL.id, "releaser"))
    backup = Store(str(tmp_path / "backup"))
    in_parallel(
        lambda at: decide(catalog, APPROVED, 20) if at else copy_store(catalog.store, backup)
    )
    records = Records(Catalog(backup))
    restored = [row.id for page in backup.decisions.pages(Filter(), False, 128) for row in page]
    assert restored[:300] == sorted(before) and len(restored) % 20 == 0
    assert all(records.replay(each).matches for each in restored)
    assert backup.aliases.all() == {"live": MODEL.id}
    with pytest.raises(Conflict, match="already holds"):
        copy_store(backup, catalog.store)


@pytest.mark.parametrize(
    "wanted",
    [
        Filter(),
        Filter(reference="r7", model=MODEL.id),
        Filter(model=OTHER.id),
        Filter(decision="referred", reviewed=False),
        Filter(reviewed=True),
        Filter(final_decision="referred"),
        Filter(since=datetime.now(UTC)),
    ],
)
def test_searches_use_indexes(catalog, wanted):
    store, database = catalog.store, catalog.store.database
    rows = [plain_row(f"r{at}") for at in range(8000)]
    store.decisions.add(rows, {"e": "{}"})
    ids, commit = write_batch(store, rows)
    commit()
    with database.writing() as connection:
        connection.exec_driver_sql("SELECT 1" if database.is_sqlite else "ANALYZE")
    sent = []
    event.listen(database.engine, "before_cursor_execute", lambda *call: sent.append(call[2:4]))
    store.decisions.page(wanted, 50, ids[20])
    searches = [each for each in sent if "FROM decisions" in each[0]]
    assert len(searches) >= 2
    for statement, parameters in searches:
        with database.reading() as connection:
            explain = "EXPLAIN QUERY PLAN " if database.is_sqlite else "EXPLAIN "
            plan = str(connection.exec_driver_sql(explain + statement, parameters).all())
        assert not any(
            slow in plan for slow in ("SCAN decisions", "TEMP B-TREE", "Seq Scan on decisions")
        ), plan


def test_searches_agree_with_a_plain_list_of_what_was_committed(catalog, tmp_path):
    store, chance = catalog.store, random.Random(0)
    committed, waiting = [], []
    for _ in range(60):
        model = chance.choice([MODEL, OTHER])
        rows = [
            plain_row(
                chance.choice("abc"), chance.choice(["approved", "referred", "declined"]), model
            )
            for _ in range(chance.choice([1, 1, 5]))
        ]
        if len(rows) == 1 and chance.random() < 0.7:
            committed += zip(store.decisions.add(rows, {"e": "{}"}), rows, strict=True)
        else:
            waiting.append((*write_batch(store, rows), rows))
        if len(waiting) > 3:  # not in the order in which they began
            ids, commit, rows = waiting.pop(chance.randrange(4))
            commit()
            committed += zip(ids, rows, strict=True)
    final = {id_: row.decision for id_, row in committed}
    for id_, _ in chance.choices(committed, k=40):
        final[id_] = chance.choice(["approved", "declined"])
        store.follow_ups.add_review(id_, None, {"by": "a", "decision": final[id_], "reasons": "[]"})
    reviewed = set(store.follow_ups.reviews(list(final)))
    at = {id_: store.decisions.get(id_).at for id_ in final}
    assert list(at.values()) == sorted(at.values())
    choices = {
        "reference": "abc",
        "model": [MODEL.id, OTHER.id],
        "decision": ["approved", "referred", "declined"],
        "final_decision": ["approved", "referred", "declined"],
        "reviewed": [True, False],
        "since": list(at.values()),
        "until": list(at.values()),
    }
    for _ in range(60):
        asked = {name: chance.choice(choices[name]) for name in chance.sample(list(choices), 2)}
        expected = []
        for id_, row in committed:
            facts = row._asdict() | {"final_decision": final[id_], "reviewed": id_ in reviewed}
            in_period = (
                asked.get("since", at[id_]) <= at[id_] < asked.get("until", datetime.now(UTC))
            )
            if in_period and all(facts.get(name, value) == value for name, value in asked.items()):
                expected.append(id_)
        for newest_first in (False, True):
            pages = store.decisions.pages(Filter(**asked), newest_first, size=3)
            found = [row.id for page in pages for row in page]
            assert (found[::-1] if newest_first else found) == expected
        assert sum(row.times for row in store.decisions.counts(Filter(**asked))) == len(expected)
    for ids, _, _ in waiting:
        with pytest.raises(NotFound):
            store.decisions.get(ids[0])
    assert copy_store(store, Store(str(tmp_path / "backup")))["decisions"] == len(committed)


def test_an_outcome_meets_the_last_decision_and_no_unfinished_batch(catalog):
    store = catalog.store
    write_batch(store, [plain_row("a")])[1]()
    decide(catalog, reference="a")
    write_batch(store, [plain_row("a"), plain_row("b")])
    store.decisions.set_outcomes([("a", True), ("b", True)])
    assert list(store.decisions.models_of_outcomes("ab")) == ["a"]
    (counted,) = store.decisions.outcome_counts(Filter())
    assert "declined" in counted.body and counted.times == 1


def test_a_model_that_was_just_deleted_is_unknown_and_not_damaged(catalog):
    model_id, _ = catalog.resolve(OTHER.id)
    Catalog(catalog.store).delete(model_id)
    with pytest.raises(NotFound):
        catalog.load(model_id)
