import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.live import CREDITOR, DECLINED, LOANS, Server, as_csv, whytree

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
MARKUP = '<img src="/planted" class="planted"><a href="/planted">x</a>'
expect.set_options(timeout=60_000)


@pytest.fixture
def page():
    """A page that must end with no console error and no request off its host."""
    program = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not program:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET)
        page, faults = browser.new_page(), []
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        local = ("http://127.0.0.1:", "data:", "blob:")
        page.on(
            "request",
            lambda sent: (
                (not sent.url.startswith(local) or "planted" in sent.url)
                and faults.append(sent.url)
            ),
        )
        yield page
        browser.close()
    assert faults == []


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def sent_by_pressing(page, name):
    with page.expect_request(lambda request: request.method != "GET") as sent:
        press(page, name)
    return sent.value.post_data_json


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_from_an_upload_to_a_declined_applicants_notice(page, tmp_path):
    roles = [part for role in ("decide", "train", "release", "audit") for part in ("--role", role)]
    key = whytree("keys", "create", "analyst", *roles, store=tmp_path / "store").stdout.strip()
    with Server(tmp_path) as server:
        page.goto(server.url)
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="Train a tree")).to_be_visible()
        follow(page, "Settings")
        for name, value in CREDITOR.items():
            page.locator(f"[name={name}]").fill(value)
        press(page, "Save")
        expect(page.get_by_text("Saved.")).to_be_visible()

        follow(page, "Train")
        page.locator("[type=file]").set_input_files(
            {"name": "loans.csv", "mimeType": "text/csv", "buffer": LOANS}
        )
        expect(page.get_by_text("It holds row numbers or ids.")).to_be_visible()
        page.get_by_label("Target").select_option("defaulted")
        expect(page.get_by_label("Label that means decline")).to_be_visible()
        press(page, "Train")
        expect(page.get_by_text("Validation AUC")).to_be_visible()
        follow(page, "Performance")
        expect(page.locator(".js-plotly-plot")).to_have_count(7)

        follow(page, "Try an applicant")
        expect(page.get_by_role("heading", name="Applicant")).to_be_visible()
        for name, value in DECLINED.items():
            field = page.get_by_label(name)
            field.select_option(value) if name == "housing" else field.fill(str(value))
        page.get_by_label("Reference").fill("APP-9")
        press(page, "Decide and record")
        expect(page.locator(".verdict")).to_contain_text("declined")
        expect(page.locator(".node.on").last).to_contain_text("declined")
        press(page, "Issue the notice")
        expect(page.frame_locator("iframe").locator("body")).to_contain_text(
            "late payments is too high"
        )

        follow(page, "Monitoring")
        expect(page.get_by_role("heading", name="Stability")).to_be_visible()
        follow(page, "Releases")
        page.get_by_label("Alias").fill("production")
        page.get_by_label("Model").select_option(index=1)
        assert sent_by_pressing(page, "Release")["from_number"] == 0
        expect(page.get_by_role("cell", name="analyst")).to_be_visible()
        follow(page, "Decisions")
        page.get_by_role("row").filter(has_text="APP-9").get_by_role("link").first.click()
        expect(page.get_by_role("heading", name="Review")).to_be_visible()
        page.locator("[name=decision]").select_option("approved")
        assert sent_by_pressing(page, "Record the review")["after_review"] == 0
        expect(page.locator(".facts .badge")).to_have_text("approved")
        page.goto(f"{server.url}/docs")
        expect(page.get_by_text("/predict/batch").first).to_be_visible()


@pytest.mark.parametrize(
    "options", [{"adverse": MARKUP}, {"task": "classification"}, {"target": "x"}]
)
def test_markup_stays_text_on_a_narrow_screen(page, server, options):
    rows = [
        (text, x + 0.5, MARKUP if (text == MARKUP) != (x > 1) else "fine")
        for text in (MARKUP, "=1+1")
        for x in range(4)
    ]
    model = server.train(as_csv([f"{MARKUP}!", "x", "y"], rows), **options)
    answer = server.predict(model, {f"{MARKUP}!": MARKUP, "x": 0, "y": MARKUP}, reference=MARKUP)
    page.set_viewport_size({"width": 375, "height": 700})
    tabs = [
        f"models/{model['id']}/{tab}" for tab in ("tree", "performance", "applicant", "monitoring")
    ]
    for path in (*tabs, "decisions", f"decisions/{answer['id']}"):
        page.goto("about:blank")
        page.goto(f"{server.url}/#/{path}", wait_until="networkidle")
        expect(page.locator(".chart:not(.js-plotly-plot)")).to_have_count(0)
        expect(page.locator("main")).to_contain_text("<img")
        expect(page.locator(".planted, [href*=planted], .problem")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path


def test_a_rollback_names_the_move_that_the_page_shows(page, tmp_path):
    with Server(tmp_path) as server:
        for _ in range(2):
            server.put("/aliases/live", json={"model": server.own_model()["id"]})
        page.goto(f"{server.url}/#/releases")
        page.on("dialog", lambda dialog: dialog.accept())
        assert sent_by_pressing(page, "Roll back") == {"from_number": 2}
        expect(page.get_by_role("cell", name="rollback")).to_be_visible()
