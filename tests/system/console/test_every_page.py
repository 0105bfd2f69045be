"""Users' text stays text and fits, on every page and at any width."""

import pytest
from playwright.sync_api import expect

from tests.browser import FOR_PROGRAMS
from tests.live import CREDITOR, as_csv, ok

MARKUP = '<img src="/planted" class="planted"><a href="/planted">x</a>'
LONG = "申請者の過去十二か月間における延滞回数の合計" + "_and_a_very_long_name" * 3
TABS = "performance cut-off reasons what-if evaluate compare groups monitoring document manage"
ROWS = [
    (text, x + 0.5, x % 2, MARKUP if text == MARKUP or x > 5 else "fine")
    for text in (MARKUP, "=1+1", "constructor")
    for x in range(8)
] * 5
TABLE = as_csv([f"{MARKUP}!", LONG, "__proto__", "y"], ROWS)


@pytest.mark.parametrize(
    "options",
    [
        {"adverse": MARKUP},
        {"adverse": MARKUP, "method": "scorecard", "folds": 0},
        {"task": "classification"},
        {"target": LONG},
    ],
    ids=["tree", "scorecard", "classes", "regression"],
)
def test_on_a_narrow_screen(sign_in, office, options):
    ok(office.put("/notice-settings", json=CREDITOR))
    dataset = ok(office.upload("/datasets", TABLE, name=MARKUP))["id"]
    model = office.train(TABLE, name=MARKUP, allow=[f"{MARKUP}!"], **options)
    ok(office.put("/aliases/live", json={"model": model["id"], "why": MARKUP, "force": True}))
    applicant = {f"{MARKUP}!": MARKUP, LONG: 1, "__proto__": 1, "y": MARKUP}
    answer = office.predict("live", applicant, reference=MARKUP)
    admin, here = sign_in("admin", width=390), f"models/{model['id']}"
    paths = [
        *("", "models", "datasets", "decide", "score", "decisions", "releases"),
        f"train?dataset={dataset}&target=y",
        f"decisions/{answer['id']}",
        here,
        f"{here}?view=whole&node=0&dataset={dataset}",
        *(f"{here}/{tab}?dataset={dataset}" for tab in TABS.split()),
        f"{here}/evaluate?dataset={dataset}&by=y&shown=yes",
    ]
    for path in paths:
        admin.open(path)
        admin.sees("<img", "main")
        expect(admin.page.locator(".planted, [href='/planted'], .failed")).to_have_count(0)
        assert admin.page.evaluate("document.documentElement.scrollWidth") <= 390, path
        assert not FOR_PROGRAMS.findall(admin.page.locator("main").inner_text()), path
        overflowing = "boxes => boxes.filter(box => box.scrollWidth > box.clientWidth).length"
        assert admin.page.locator(".node").evaluate_all(overflowing) == 0


def test_a_page_offers_only_what_the_roles_allow(sign_in):
    officer = sign_in("officer")
    officer.open("train")
    officer.sees("This needs the role train.")
    officer.open("releases")
    officer.sees_no("Release a model")


def test_the_reference_of_the_api_loads(sign_in, office):
    reader = sign_in()
    reader.page.goto(f"{office.url}/docs")
    reader.sees("/predict/batch")
