import json
import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from browser import resize, start_browser
from selenium.webdriver import Chrome

ROOT = Path(__file__).parents[2]
PGSIM = os.environ.get("PGSIM", str(ROOT / "build/pgsim"))


@pytest.fixture(scope="session")
def browser() -> Iterator[Chrome]:
    started = start_browser()
    yield started
    started.quit()


@pytest.fixture
def show(browser: Chrome, tmp_path: Path) -> Iterator[Callable[..., Path]]:
    """Opens the page of a command. A script error or a request for another file fails the test."""
    page = tmp_path / "page.html"

    def open_page(*words: str, scenarios: list[object] | None = None) -> Path:
        lines = "".join(json.dumps(scenario) + "\n" for scenario in scenarios or [])
        command = [PGSIM, *words, *(["-"] if scenarios else []), "--html", str(page)]
        subprocess.run(command, input=lines, text=True, capture_output=True, cwd=ROOT)
        browser.get(page.as_uri())
        return page

    resize(browser, 1280, 800)
    browser.get("about:blank")
    browser.get_log("performance")
    yield open_page
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = [
        e["params"]["request"] for e in events if e["method"] == "Network.requestWillBeSent"
    ]
    # The browser draws its own controls from `data:` images.
    assert {r["url"] for r in requests if not r["url"].startswith("data:")} == {page.as_uri()}
