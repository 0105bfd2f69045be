from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from tests.browser import Office, launch_chromium, person_at


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    """Each module starts from an empty store."""
    people = {"analyst": "train", "officer": "decide review", "manager": "release audit"}
    with Office(tmp_path_factory.mktemp("office"), **people) as running:
        yield running


@pytest.fixture
def sign_in(browser, office):
    with ExitStack() as pages:

        def signed_in(name=None, width=1280):
            person = pages.enter_context(person_at(browser, office.url, width))
            if name:
                person.sign_in(office.keys[name])
            return person

        yield signed_in
