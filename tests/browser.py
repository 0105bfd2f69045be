"""The console in a real browser, driven as a person would: by what the page says."""

import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.live import Server, whytree

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
FOR_PROGRAMS = re.compile(r"`|\b(GET|POST|PUT|DELETE) /|\^\[|undefined|\bnull\b|NaN|\[object")
expect.set_options(timeout=30_000)


def launch_chromium(playwright):
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not installed")
    return playwright.chromium.launch(executable_path=program, args=QUIET)


class Office(Server):
    """A service with keys on, and one person for each set of roles."""

    def __init__(self, folder, **people):
        self.keys = {}
        everything = "decide review train release audit"
        for name, roles in (people | {"admin": everything}).items():
            options = [part for role in roles.split() for part in ("--role", role)]
            made = whytree("keys", "create", name, *options, store=folder / "store")
            self.keys[name] = made.stdout.strip()
        super().__init__(folder)
        self.headers["Authorization"] = f"Bearer {self.keys['admin']}"


class Person:
    def __init__(self, page, url):
        self.page, self.url = page, url

    def sign_in(self, key):
        self.page.goto(self.url)
        self.fill("API key", key)
        self.page.keyboard.press("Enter")
        self.sees("Sign out")

    def open(self, path):
        self.page.goto(f"{self.url}/#/{path}")
        self.waits()

    def waits(self):
        self.page.locator("main h1, main .problem").first.wait_for()
        expect(self.page.locator(".loading, [aria-busy]")).to_have_count(0)

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).first.click()
        self.waits()

    @property
    def within_reach(self):
        return self.page.locator("dialog, body:not(:has(dialog))")

    def button(self, name):
        return self.within_reach.get_by_role("button", name=name, exact=True).first

    def press(self, name):
        self.button(name).click()

    def field(self, label):
        return self.within_reach.get_by_label(label, exact=True).first

    def fill(self, label, value):
        self.field(label).fill(str(value))

    def enter(self, label, value):
        """And leave the field, which makes the change count."""
        self.fill(label, value)
        self.field(label).blur()

    def choose(self, label, words):
        option = self.field(label).locator("option", has_text=words).first
        self.field(label).select_option(option.get_attribute("value"))

    def unfold(self, title):
        self.page.locator("summary", has_text=title).first.click()

    def give_file(self, data, name="table.csv"):
        file = {"name": name, "mimeType": "text/csv", "buffer": data}
        self.page.locator("[type=file]").last.set_input_files(file)

    def sees(self, words, within="body"):
        expect(self.page.locator(within).first).to_contain_text(words)

    def sees_no(self, words):
        expect(self.page.locator("body")).not_to_contain_text(words)

    def fault_at(self, label):
        expect(self.field(label)).to_have_attribute("aria-invalid", "true")
        note = self.field(label).get_attribute("aria-describedby")
        words = self.page.locator(f'[id="{note}"]').inner_text()
        assert not FOR_PROGRAMS.search(words), words
        return words

    @property
    def letter(self):
        return self.page.frame_locator("iframe").locator("body")

    @property
    def model_id(self):
        self.page.wait_for_url(re.compile("#/models/"))
        return re.search(r"#/models/(\w+)", self.page.url)[1]


@contextmanager
def person_at(browser, url, width=1280):
    """The page must end with no error of its own, and no request off its host."""
    context, faults = browser.new_context(viewport={"width": width, "height": 800}), []
    page = context.new_page()
    page.set_default_timeout(30_000)

    def on_message(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def on_request(request):
        if (
            not request.url.startswith((url, "data:", "blob:"))
            or "planted" in request.url.split("?")[0]
        ):
            faults.append(request.url)

    page.on("console", on_message)
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("request", on_request)
    try:
        yield Person(page, url)
    finally:
        context.close()
        print(*faults, sep="\n")
    assert faults == []
