import shutil
from pathlib import Path

import pytest

CHROMIUM = shutil.which("chromium")
MARKUP = "<img src=x><b id=mine>"
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed. On Debian, .ci/install-programs installs it.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.mark.parametrize(
    ("options", "headings"),
    [
        ("-t passed --trees 20", ["Are there enough trees?", "A small tree, fitted beside the forest"]),
        ("-t study_hours --model tree", ["How large should the tree be?", "The tree"]),
    ],
)
def test_the_page_folds_fits_a_phone_and_loads_nothing(run, students, browser, options, headings):
    students.write_text(students.read_text().replace("yes", MARKUP).replace("attendance", MARKUP + "a" * 60))
    run(f"fit students.csv {options} --report page.html")
    address, requests, complaints = Path("page.html").resolve().as_uri(), [], []
    page = browser.new_page(viewport=PHONE)
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.goto(address)

    root, branch = page.locator("#tree summary").first, page.locator("#tree details .branch").nth(1)
    assert branch.is_visible()
    root.click()
    assert not branch.is_visible()
    root.click()
    assert branch.is_visible()

    assert set(headings) < set(page.locator("h2").all_inner_texts())
    assert MARKUP in page.locator("#importance").inner_text()
    assert page.locator("img, #mine").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert (requests, complaints) == ([address], [])


def test_a_large_tree_is_cut_short_and_says_so(run, write):
    write("x,y\n" + "".join(f"{row / 2},{row % 2}\n" for row in range(100)))
    run("fit table.csv -t y --model tree --ccp-alpha 0 --report page.html")
    assert "leaves not shown" in Path("page.html").read_text("utf-8")
