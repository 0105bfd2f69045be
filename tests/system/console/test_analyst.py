"""An analyst builds a model."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.generated import awkward_book
from tests.live import LOANS, as_csv, ok

GOOD_AND_BAD = LOANS.replace(b",yes\n", b",bad\n").replace(b",no\n", b",good\n")


def start_training(analyst, data=LOANS, target="defaulted"):
    analyst.follow("Train")
    analyst.give_file(data)
    analyst.field("Target").select_option(target)
    analyst.choose("Method", "textbook")
    analyst.unfold("Size and shape")
    analyst.enter("Most leaves", 8)


def stored(office, analyst):
    return ok(office.get(f"/models/{analyst.model_id}"))


def save_draft(analyst, name):
    analyst.press("Save…")
    analyst.fill("Name", name)
    analyst.press("Save")
    analyst.sees(name, "h1")


def test_from_an_empty_store_to_an_edited_and_worded_model(sign_in, office):
    analyst = sign_in("analyst")
    expect(analyst.page.locator("header nav a")).to_have_text(
        ["Train", "Models", "Datasets", "Score a file", "Releases"]
    )
    analyst.follow("Train the first model")
    analyst.give_file(LOANS)
    analyst.sees("It holds row numbers or ids.")
    analyst.field("Target").select_option("defaulted")
    analyst.enter("Name of the model", "First try")
    analyst.choose("Direction of income", "risk falls")
    analyst.unfold("Validation and test rows")
    analyst.enter("Folds", 2)
    analyst.choose("Test rows", "held out")
    analyst.enter("Share held out (%)", 20)
    analyst.field("Keep the file as a dataset").check()
    analyst.press("Train")
    analyst.sees("Test AUC")
    first = stored(office, analyst)
    assert first["directions"]["income"] == {"direction": "risk_falls", "source": "declared"}
    expect(analyst.page.locator(".node").first).to_be_in_viewport()
    assert analyst.page.locator(".tree").evaluate("tree => tree.scrollWidth <= tree.clientWidth")

    analyst.press("Unfold and edit")
    analyst.sees("observed", ".node.leaf")
    analyst.page.locator("button.node").first.click()
    analyst.sees("Each feature's best question here")
    analyst.field("Ask about").select_option("income")
    analyst.fill("Yes below", 30000)
    analyst.fill("Then regrow, with at most these leaves", 6)
    analyst.press("Ask this")
    analyst.sees("→", ".draft")
    analyst.sees("After your edits")

    analyst.follow("Cut-off")
    analyst.field("Move the cut-off").focus()
    analyst.page.keyboard.press("ArrowLeft")
    expect(analyst.page).to_have_url(re.compile("cutoff"))
    analyst.follow("Reasons and checks")
    analyst.choose("Column", "income")
    analyst.enter("When it is too low", "Your income is too low for this loan")
    expect(analyst.letter).to_contain_text("Your income is too low for this loan")
    analyst.unfold("Add a rule")
    analyst.fill("On the column", "late_payments")
    analyst.fill("If at least", 5)
    analyst.press("Add the rule")
    analyst.sees("late_payments is at least 5")

    analyst.page.reload()
    analyst.sees("late_payments is at least 5")
    analyst.page.go_back()
    analyst.sees("It has none.")
    analyst.page.go_forward()
    assert len(ok(office.get("/models"))["models"]) == 1
    analyst.sees("Adverse among them", ".draft")
    previewed = analyst.page.locator(".draft dd").nth(1).inner_text().split()[-1]
    save_draft(analyst, "Second try")
    report = office.report(stored(office, analyst))
    assert report["nodes"][0]["question"] == "income < 30000?"
    assert previewed == f"{report['as_decided']['approval_rate']:.1%}"

    analyst.follow("Evaluate")
    analyst.field("Break down by").select_option("housing")
    analyst.press("Evaluate")
    analyst.sees("By housing")
    analyst.page.reload()
    analyst.sees(previewed)
    analyst.follow("Document")
    expect(analyst.letter).to_contain_text("Second try")
    analyst.follow("Models")
    analyst.sees(re.compile(r"First try.*tree0\.\d{3}[\d.]+% risk"))


def test_a_column_stays_out_when_the_target_or_the_labels_change(sign_in, office):
    analyst = sign_in("analyst")
    start_training(analyst, GOOD_AND_BAD, target="housing")
    analyst.field("Use late_payments").uncheck()
    analyst.field("Target").select_option("defaulted")
    expect(analyst.field("bad")).to_have_value("adverse")
    analyst.field("good").select_option("adverse")
    expect(analyst.field("bad")).to_have_value("good")
    analyst.page.reload()
    analyst.give_file(GOOD_AND_BAD)
    expect(analyst.field("Use late_payments")).not_to_be_checked()
    analyst.press("Train")
    model = stored(office, analyst)
    assert model["adverse_labels"] == ["good"]
    assert "late_payments" not in [each["name"] for each in model["features"]]


def test_an_empty_target_and_a_mended_file_leave_a_way_on(sign_in, office, tmp_path):
    analyst, file = sign_in("analyst"), tmp_path / "loans.csv"
    file.write_bytes(as_csv("x,y", [(at % 7, "") for at in range(50)]))
    analyst.follow("Train")
    analyst.page.locator("[type=file]").set_input_files(file)
    analyst.field("Target").select_option("y")
    analyst.sees("Every row's target is blank")
    expect(analyst.field("Target")).to_be_visible()
    file.write_bytes(as_csv("x,y", [(at % 7, "bad" if at % 7 > 3 else "good") for at in range(60)]))
    analyst.page.locator("[type=file]").set_input_files(file)
    analyst.sees("60 rows")
    analyst.sees_no("target is blank")


def test_special_values_and_types_are_declared_by_column(sign_in, office):
    analyst = sign_in("analyst")
    start_training(analyst, awkward_book(1500), "bad")
    analyst.field("Type of late_payments").select_option("category")
    analyst.press("More on score")
    analyst.enter("Special values", "-9 = no credit file")
    analyst.press("Done")
    analyst.press("Train")
    model = stored(office, analyst)
    assert {"name": "late_payments", "type": "category"} in model["features"]
    assert [each["special"] for each in model["inputs"] if each["name"] == "score"] == [
        {"-9": "no credit file"}
    ]


def test_a_refusal_is_in_plain_words_at_its_field(sign_in):
    analyst = sign_in("analyst")
    start_training(analyst)
    analyst.unfold("Validation and test rows")
    analyst.enter("Folds", 1)
    analyst.unfold("Validation and test rows")
    analyst.press("Train")
    assert analyst.fault_at("Folds")
    expect(analyst.field("Folds")).to_be_focused()


def test_a_training_stays_in_view_without_the_network_and_on_other_pages(sign_in):
    analyst = sign_in("analyst")
    analyst.follow("Train")
    analyst.give_file(awkward_book(6000))
    analyst.field("Target").select_option("bad")
    analyst.page.route("**/jobs/*", lambda route: route.abort())
    analyst.press("Train")
    analyst.sees("The connection is lost. The job goes on.", ".job")
    analyst.follow("Models")
    analyst.page.reload()
    analyst.sees("Training on bad", ".job")
    analyst.page.unroute("**/jobs/*")
    analyst.follow("Open the model")
    analyst.sees("Validation AUC")


def test_a_scorecards_step_is_removed_and_its_cutoff_is_a_score(sign_in, office):
    dataset = ok(office.upload("/datasets", LOANS))["id"]
    analyst = sign_in("analyst")
    analyst.open(f"train?dataset={dataset}&target=defaulted&folds=0")
    analyst.choose("Method", "scorecard")
    analyst.press("Train")
    analyst.sees("The points")
    before = stored(office, analyst)["scorecard"]
    analyst.unfold("Edit the steps of income")
    analyst.page.get_by_role("button", name="income <").first.click()
    analyst.sees("Remove this step")
    analyst.press("Remove this step")
    analyst.sees("was removed")
    analyst.follow("Cut-off")
    analyst.page.locator(".chart .nsewdrag").click(force=True)
    expect(analyst.page).to_have_url(re.compile("min_score"))
    save_draft(analyst, "Fewer steps")
    after = stored(office, analyst)["scorecard"]
    assert after["questions"] == before["questions"] - 1
    assert after["declines_below"] != before["declines_below"]


def test_blanks_have_a_band_in_the_regions(sign_in, office):
    rows = [("" if at % 5 == 0 else at % 40, at % 3, int(at % 5 == 0)) for at in range(300)]
    model = office.train(as_csv("debt,kind,y", rows), adverse="1", allow=["debt"])
    analyst = sign_in("analyst")
    analyst.open(f"models/{model['id']}/performance")
    expect(analyst.page.locator(".regions tr", has_text="blank")).to_contain_text("declined")


def test_a_regression_on_a_rate_has_significant_digits(sign_in, office):
    random = np.random.default_rng(0)
    rows = [
        (x, round(0.01 + x / 5000 + random.normal() / 1000, 6)) for x in range(40) for _ in "abc"
    ]
    model = office.train(as_csv("x,y", rows), max_leaves=3)
    analyst = sign_in("analyst")
    analyst.open(f"models/{model['id']}")
    analyst.sees(re.compile(r"MSE0\.00000[1-9]\d+"))
    analyst.sees(re.compile(r"^0\.01\d+"), ".node.leaf")


def test_a_model_is_exported_deleted_imported_and_renamed(sign_in, office):
    model = office.own_model()
    analyst = sign_in("analyst")
    analyst.open(f"models/{model['id']}/manage")
    with analyst.page.expect_download() as download:
        analyst.press("The model (JSON)")
    exported = download.value.path().read_bytes()
    assert exported.decode() == office.export(model, "json")
    analyst.press("Delete…")
    analyst.press("Delete the model")
    analyst.sees("The model is deleted.")
    analyst.unfold("Import a model")
    analyst.give_file(exported)
    analyst.press("Import")
    assert analyst.model_id == model["id"]
    analyst.follow("Manage")
    analyst.fill("Name", "Brought back")
    analyst.press("Rename")
    analyst.sees("Brought back", "h1")


@pytest.mark.parametrize(
    ("key", "words"), [("wt_wrong", "not valid"), ("wt_a\u200bb", "invisible")]
)
def test_a_bad_key_is_refused_at_the_door(sign_in, office, key, words):
    stranger = sign_in()
    stranger.open("")
    stranger.fill("API key", key)
    stranger.press("Sign in")
    assert words in stranger.fault_at("API key")
    stranger.fill("API key", f" {office.keys['analyst']} ")
    stranger.press("Sign in")
    stranger.sees("analyst", ".who")
    stranger.press("Sign out")
    expect(stranger.field("API key")).to_have_value("")
