"""A loan officer decides, reviews and writes to applicants."""

import pytest
from playwright.sync_api import expect

from tests.live import APPROVED, CREDITOR, DECLINED, as_csv, ok

RULE = {"feature": "bankruptcy", "one_of": ["yes"], "reason": "Bankruptcy on file"}
SOLVENT = {"bankruptcy": "no"}


@pytest.fixture(scope="module", autouse=True)
def live(office):
    model = office.revise(office.train_loans(), knock_outs=[RULE])
    ok(office.put("/aliases/production", json={"model": model["id"]}))
    ok(office.put("/notice-settings", json=CREDITOR))
    return model


def type_in(officer, reference, applicant):
    officer.fill("Reference", reference)
    for name, value in applicant.items():
        if officer.field(name).count() and isinstance(value, str):
            officer.field(name).select_option(value)
        elif officer.field(name).count():
            officer.fill(name, value)


def at_the_form(sign_in):
    officer = sign_in("officer")
    officer.follow("Decide an application")
    return officer


def records(office, reference):
    return ok(office.get("/decisions", params={"reference": reference}))["decisions"]


def lose_the_first_answer(page, pattern):
    def lose(route):
        route.fetch()
        route.abort()

    page.route(pattern, lose, times=1)


def test_from_an_applicant_to_a_corrected_notice(sign_in, office):
    officer = at_the_form(sign_in)
    type_in(officer, "APP-1", DECLINED | SOLVENT)
    officer.press("Decide and record")
    officer.sees("declined", ".verdict")
    assert records(office, "APP-1")[0]["alias"] == "production"

    officer.sees("would print its raw column names")
    officer.fill("Applicant's name", "A. Applicant")
    officer.press("Issue the notice")
    expect(officer.page.locator("iframe")).to_have_count(0)
    officer.field("An applicant will understand them").check()
    officer.choose("Credit bureau", "give its details")
    officer.fill("Bureau's name", "Example Bureau")
    officer.press("Issue the notice")
    assert "Bureau's phone" in officer.fault_at("Bureau's address")
    officer.fill("Bureau's address", "3 Example Street")
    officer.fill("Bureau's phone", "555 0100")
    officer.button("Issue the notice").dblclick()
    expect(officer.letter).to_contain_text("Example Bureau")

    officer.follow("Open the record")
    officer.unfold("Correct it")
    officer.fill("Applicant's name", "B. Applicant")
    officer.field("An applicant will understand them").check()
    officer.press("Issue a new notice")
    expect(officer.letter).to_contain_text("B. Applicant")
    expect(officer.field("Version").locator("option")).to_have_count(2)
    officer.field("Version").select_option("1")
    expect(officer.letter).to_contain_text("A. Applicant")


def test_nothing_is_filled_in_for_a_real_applicant(sign_in, office):
    officer = at_the_form(sign_in)
    type_in(officer, "APP-2", {"income": 28000})
    officer.press("Decide and record")
    assert "Give a value" in officer.fault_at("bankruptcy")
    assert "Give a value" in officer.fault_at("late_payments")
    type_in(officer, "APP-2", APPROVED | SOLVENT)
    officer.fill("income", "plenty")
    officer.press("Decide and record")
    assert "number" in officer.fault_at("income")
    assert records(office, "APP-2") == []


def test_a_double_click_and_a_lost_answer_make_one_record(sign_in, office):
    officer = at_the_form(sign_in)
    type_in(officer, "APP-3", APPROVED | SOLVENT)
    lose_the_first_answer(officer.page, "**/predict")
    officer.button("Decide and record").dblclick()
    officer.sees("approved", ".verdict")
    officer.press("Decide and record")
    officer.waits()
    assert len(records(office, "APP-3")) == 1


def test_a_change_takes_the_last_applicants_result_away(sign_in):
    officer = at_the_form(sign_in)
    type_in(officer, "APP-4", DECLINED | SOLVENT)
    officer.press("Decide and record")
    officer.sees("Issue the notice")
    officer.fill("income", 90000)
    officer.sees_no("Issue the notice")
    officer.sees_no("Principal reasons")


def test_a_model_that_is_not_live_has_a_warning(sign_in, office):
    office.own_model()
    officer = at_the_form(sign_in)
    officer.sees_no("This model is not live")
    officer.choose("Model", "not live")
    officer.sees("This model is not live")


def test_a_referral_leaves_the_queue_with_one_review(sign_in, office):
    office.predict("production", APPROVED | {"bankruptcy": None}, reference="APP-5")
    officer = sign_in("officer")
    officer.follow("1 referral waits for a review")
    officer.follow("APP-5")
    officer.field("Your decision").select_option("declined")
    officer.fill("Your reasons", "We could not verify your income")
    lose_the_first_answer(officer.page, "**/reviews")
    officer.button("Record the review").dblclick()
    officer.sees("The review is recorded")
    assert len(records(office, "APP-5")[0]["reviews"]) == 1
    officer.press("Issue the notice")
    expect(officer.letter).to_contain_text("We could not verify your income")
    officer.follow("Back to the referrals")
    officer.sees("No referral is waiting.")


def test_a_review_never_overrules_one_that_was_not_seen(sign_in, office):
    answer = office.predict("production", APPROVED | {"bankruptcy": None}, reference="APP-6")
    officer = sign_in("officer")
    officer.open(f"decisions/{answer['id']}")
    review = {"decision": "declined", "reasons": ["Too risky"]}
    ok(office.post(f"/decisions/{answer['id']}/reviews", json=review))
    officer.field("Your decision").select_option("approved")
    officer.press("Record the review")
    officer.sees("admin has reviewed it meanwhile")
    assert records(office, "APP-6")[0]["final_decision"] == "declined"


def test_a_record_is_found_however_it_is_typed(sign_in, office):
    answer = office.predict("production", DECLINED | SOLVENT, reference="APP-1042")
    office.predict("production", DECLINED | SOLVENT, reference="APP-1043")
    officer = sign_in("officer")
    officer.follow("Decisions")
    for typed in ("app-1042", "APP-1042 ", answer["id"]):
        officer.fill("Reference or record id", typed)
        officer.page.keyboard.press("Enter")
        officer.waits()
        expect(officer.page.locator("tbody tr")).to_have_count(1)
    officer.follow("APP-1042")
    officer.press("Replay")
    officer.sees("gives the same decision")
    officer.page.go_back()
    expect(officer.field("Reference or record id")).to_have_value(answer["id"])


def test_a_file_is_recorded_once_and_its_bad_row_is_shown(sign_in, office):
    rows = [[*DECLINED.values(), "no", "FILE-1"], ["plenty", 1, 1, 1, "own", "no", "FILE-2"]]
    officer = sign_in("officer")
    officer.follow("Score a file")
    officer.give_file(as_csv([*DECLINED, "bankruptcy", "reference"], rows))
    officer.press("Score")
    officer.sees("A what-if: nothing was recorded.")
    officer.sees("must be a finite number")
    assert records(office, "FILE-1") == []
    officer.field("Record them as real decisions").check()
    for _ in range(2):
        officer.press("Decide and record")
        officer.sees("These are on record.")
        officer.waits()
    assert len(records(office, "FILE-1")) == 1
    officer.page.reload()
    with officer.page.expect_download() as download:
        officer.press("Download the answers")
    assert b"FILE-1" in download.value.path().read_bytes()


def test_a_decision_by_the_keyboard_alone(sign_in, office):
    officer = at_the_form(sign_in)
    officer.field("Reference").focus()
    officer.page.keyboard.type("APP-7")
    while (
        label := officer.page.evaluate("document.activeElement.labels[0]?.textContent")
    ) is not None:
        if (value := (APPROVED | SOLVENT).get(label)) is not None:
            officer.page.keyboard.type(str(value))
        officer.page.keyboard.press("Tab")
    officer.page.keyboard.press("Enter")
    officer.sees("approved", ".verdict")
    assert records(office, "APP-7")[0]["inputs"]["income"] == APPROVED["income"]
