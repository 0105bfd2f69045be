"""A risk manager releases models, and watches them."""

from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.live import DECLINED, LOANS, as_csv, ok, rows_of
from whytree.server.storage.ids import first_position_at

PEOPLE = rows_of(LOANS.decode())


def ask_to_release(manager, model, alias, why=""):
    manager.follow("Releases")
    manager.choose("Model", model["id"][:6])
    manager.enter("Alias", alias)
    manager.enter("Why", why)
    manager.press("See what changes")


def history(office, alias):
    return ok(office.get(f"/aliases/{alias}/history"))


def test_from_an_empty_store_to_a_release_and_its_rollback(sign_in, office):
    manager = sign_in("manager")
    manager.follow("Enter the details that notices need")
    manager.fill("Creditor's name", "Example Lending")
    manager.fill("Creditor's address", "1 Example Street")
    manager.press("Save")
    assert "Agency's address" in manager.fault_at("Federal agency")
    manager.fill("Federal agency", "Example Agency")
    manager.fill("Agency's address", "2 Example Street")
    manager.field("Reason codes").check()
    manager.press("Save")
    manager.sees("The settings are saved.")
    assert ok(office.get("/notice-settings"))["show_reason_codes"]

    first = office.train_loans()
    second = office.revise(first, cutoff=0.2)
    ask_to_release(manager, first, "production", "first release")
    manager.sees("This makes a new alias.", "dialog")
    manager.press("Release")
    manager.sees("The model is live as production.")
    ask_to_release(manager, second, "production")
    manager.sees("20% risk", "dialog")
    manager.follow("Who would get another decision?")
    manager.give_file(LOANS)
    manager.press("Compare")
    manager.sees("Approved by this one alone")
    assert len(history(office, "production")) == 1

    ask_to_release(manager, second, "production")
    manager.sees("Live now", "dialog")
    manager.press("Release")
    manager.sees("Roll back…")
    manager.press("Roll back…")
    manager.fill("Why", "too strict")
    manager.press("Roll back")
    manager.sees("too strict; undoes move 2")
    assert history(office, "production")[0]["model"] == first["id"]


def test_a_release_that_would_do_nothing_or_make_a_twin_is_stopped(sign_in, office):
    model, manager = office.own_model(), sign_in("manager")
    ok(office.put("/aliases/shop", json={"model": model["id"]}))
    ask_to_release(manager, model, "shop", "a reason")
    assert "already" in manager.fault_at("Model")
    ask_to_release(manager, model, "Shop")
    assert "“shop”" in manager.fault_at("Alias")
    ask_to_release(manager, model, "my shop")
    assert "letters" in manager.fault_at("Alias")
    assert len(history(office, "shop")) == 1


def test_a_release_that_does_not_fit_or_was_overtaken_says_so(sign_in, office):
    ok(office.put("/aliases/cards", json={"model": office.own_model()["id"]}))
    other = office.train(as_csv("x,y", [(1, 0), (2, 1)]), adverse="1")
    manager = sign_in("manager")
    ask_to_release(manager, other, "cards")
    manager.sees("Programs must also send: x.")
    manager.press("Release")
    manager.sees("does not fit", "dialog")
    ok(office.put("/aliases/cards", json={"model": office.own_model()["id"]}))
    manager.page.get_by_label("Release it anyway").check()
    manager.press("Release")
    manager.sees("Someone has moved this alias meanwhile")
    assert history(office, "cards")[0]["model"] != other["id"]


def record_months(office, model, shifted):
    """Seven months of applicants. The records are moved back in time behind the service's back."""
    for month in range(7):
        people = [
            each
            | {"application_id": f"{model['id']}-{month}-{at}"}
            | ({"income": int(each["income"]) * 2} if month == shifted else {})
            for at, each in enumerate(PEOPLE[month * 280 : month * 280 + 280])
        ]
        (row, *_) = office.batch(model, as_csv([*people[0]], map(dict.values, people)), record=True)
        when = datetime(2026, 1, 15, tzinfo=UTC) + timedelta(31 * month)
        prefix = row["id"][:8]
        move = "UPDATE batches SET position = :position WHERE id_prefix = :prefix"
        office.sql(move, position=first_position_at(when)[:14] + prefix, prefix=prefix)


def test_one_shifted_month_in_seven_raises_the_alarm(sign_in, office):
    lately, earlier = office.own_model(), office.own_model()
    record_months(office, lately, shifted=6)
    record_months(office, earlier, shifted=3)
    ok(office.put("/aliases/watched", json={"model": lately["id"]}))
    manager = sign_in("manager")
    manager.sees("alarm", "header")
    manager.sees("income has shifted", "main")
    manager.open(f"models/{earlier['id']}/monitoring")
    manager.sees("2026-04: income has shifted")
    manager.follow("2026-04")
    expect(manager.page.locator("tr", has_text="income").first).to_contain_text("shifted")


def test_a_receipt_is_true_of_the_last_file_and_of_this_model(sign_in, office):
    one, other = office.own_model(), office.own_model()
    office.predict(one, DECLINED, reference="OUT-1")
    office.predict(other, DECLINED, reference="OUT-2")
    manager = sign_in("manager")
    manager.open(f"models/{one['id']}/monitoring")
    manager.give_file(b"reference,defaulted\nOUT-2,1\n")
    manager.press("Upload")
    manager.sees("of which 0 belong to this model's decisions")
    manager.sees("1 belong to other models")
    manager.give_file(b"reference,defaulted\nOUT-1,maybe\n")
    manager.press("Upload")
    expect(manager.page.get_by_role("alert")).to_contain_text("Line 2 has an outcome")
    manager.sees_no("stored, of which")


def test_group_rates_an_erasure_an_export_and_a_retirement(sign_in, office):
    model = office.own_model()
    answer = office.predict(model, DECLINED, reference="ERASE-1")
    people = [[*each.values(), "ab"[at % 2]] for at, each in enumerate(PEOPLE)]
    manager = sign_in("manager")
    manager.open(f"models/{model['id']}/groups")
    manager.give_file(as_csv([*PEOPLE[0], "area"], people))
    manager.enter("Column of groups", "area")
    manager.press("Count")
    manager.sees("Impact ratio")
    manager.enter("Column of groups", "another")
    manager.sees_no("Impact ratio")

    manager.open(f"decisions/{answer['id']}")
    manager.sees_no("Overrule it")
    manager.press("Erase…")
    manager.fill("Why", "The applicant asked")
    manager.press("Erase for good")
    manager.sees("Erased by manager")
    manager.sees_no("28000")
    manager.open("decisions?find=erase-1")
    with manager.page.expect_download() as download:
        manager.press("Export as CSV")
    assert [row["id"] for row in rows_of(download.value.path().read_text())] == [answer["id"]]

    manager.open(f"models/{model['id']}/manage")
    manager.press("Retire…")
    manager.press("Retire")
    manager.sees("retired", "h1")
