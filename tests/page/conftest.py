import json
import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from browser import BROWSERS, resize
from selenium.webdriver.remote.webdriver import WebDriver

ROOT = Path(__file__).parents[2]
PGSIM = os.environ.get("PGSIM", str(ROOT / "build/pgsim"))
# Firefox's driver gives no access to its console, so the page keeps its own faults.
WATCH = """<script>
  window.faults = [];
  addEventListener("error", (event) => faults.push(event.message));
  addEventListener("securitypolicyviolation", (event) => faults.push(event.blockedURI));
</script>"""


@pytest.fixture(scope="session")
def downloads(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="session", params=BROWSERS)
def browser(request: pytest.FixtureRequest, downloads: Path) -> Iterator[WebDriver]:
    with pytest.MonkeyPatch.context() as patch:
        # The driver's log goes to the working folder.
        patch.chdir(downloads)
        started = BROWSERS[request.param](downloads)
    yield started
    started.quit()


@pytest.fixture
def pgsim() -> str:
    return PGSIM


@pytest.fixture
def show(browser: WebDriver, tmp_path: Path) -> Iterator[Callable[..., Path]]:
    """Opens the page of a command. A script error or a request for another file fails the test."""
    page = tmp_path / "page.html"

    def leave() -> None:
        script = "return [...(window.faults ?? []), ...performance.getEntriesByType('resource')]"
        faults = browser.execute_script(script)
        browser.get("about:blank")
        assert faults == []

    def open_page(*words: str, scenarios: list[object] | None = None, link: str = "") -> Path:
        leave()
        lines = "".join(json.dumps(scenario) + "\n" for scenario in scenarios or [])
        piped = ["-"] if scenarios and "-" not in words else []
        command = [PGSIM, *words, *piped, "--html", str(page)]
        subprocess.run(command, input=lines, text=True, capture_output=True, cwd=ROOT)
        page.write_text(page.read_text().replace("<title>", WATCH + "<title>", 1))
        browser.get(page.as_uri() + link)
        return page

    resize(browser, 1280, 800)
    yield open_page
    leave()
