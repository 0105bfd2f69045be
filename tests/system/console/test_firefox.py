"""Printing and file drop, in which browsers differ most.

Playwright cannot drive Debian's Firefox, so these use Mozilla's own driver.
"""

import base64
import io
import shutil

import pytest
from marionette_driver import By
from marionette_driver.marionette import Marionette
from pypdf import PdfReader

from tests.live import CREDITOR, DECLINED, LOANS, free_port, ok, wait_for

DROP = """
const [text] = arguments;
const dataTransfer = new DataTransfer();
dataTransfer.items.add(new File([text], "dropped.csv"));
const event = new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true });
document.querySelector(".zone").dispatchEvent(event);
"""


@pytest.fixture(scope="module")
def firefox(office, tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed")
    folder = str(tmp_path_factory.mktemp("firefox"))
    driver = Marionette(
        bin=program, headless=True, port=free_port(), workspace=folder, gecko_log=folder
    )
    try:
        driver.start_session()
        driver.timeout.implicit = 30
        driver.navigate(office.url)
        driver.find_element(By.TAG_NAME, "input").send_keys(office.keys["admin"])
        driver.find_element(By.TAG_NAME, "button").click()
        sees(driver, "Sign out")
        yield driver
    finally:
        driver.cleanup()


def sees(driver, words):
    wait_for(lambda: words in driver.find_element(By.TAG_NAME, "body").text, 30)


def printed(driver):
    pdf = driver._send_message("WebDriver:Print", {}, key="value")  # it has no method for this
    return text_of(base64.b64decode(pdf))


def text_of(pdf):
    return " ".join(
        " ".join(page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages).split()
    )


def assert_has_every_leaf(text, report):
    assert [each["leaf"] for each in report["leaves"] if f"leaf {each['leaf']}," not in text] == []
    assert "Sign out" not in text


def test_a_dropped_file_is_read(firefox, office):
    firefox.navigate(f"{office.url}/#/train")
    sees(firefox, "Drop a file here")
    firefox.execute_script(DROP, [LOANS.decode()], sandbox=None)
    sees(firefox, "2,000 rows, 7 columns")


def test_a_printed_tree_has_every_leaf(firefox, office):
    model = office.train_loans(max_depth=8)
    firefox.navigate(f"{office.url}/#/models/{model['id']}?view=whole&zoom=2")
    sees(firefox, "The whole tree")
    assert_has_every_leaf(printed(firefox), office.report(model))


def test_so_it_has_in_chromium(sign_in, office):
    model, analyst = office.train_loans(max_depth=8), sign_in("analyst")
    analyst.open(f"models/{model['id']}?view=whole&zoom=2")
    assert_has_every_leaf(text_of(analyst.page.pdf()), office.report(model))


def test_a_notices_button_prints_the_letter_and_not_the_page(firefox, office):
    ok(office.put("/notice-settings", json=CREDITOR))
    answer = office.predict(office.train_loans(), DECLINED)
    ok(office.get(f"/decisions/{answer['id']}/notice"))
    firefox.navigate(f"{office.url}/#/decisions/{answer['id']}")
    sees(firefox, "Version")
    letter = "document.querySelector('iframe').contentWindow"
    wait_for(lambda: firefox.execute_script(f"return {letter}.document.title", sandbox=None))
    spy = f"{letter}.print = function () {{ window.printed = this.document.title }}"
    firefox.execute_script(spy, sandbox=None)
    firefox.find_element(By.XPATH, "//button[text()='Print']").click()
    assert firefox.execute_script("return window.printed", sandbox=None) == "Notice of action taken"
