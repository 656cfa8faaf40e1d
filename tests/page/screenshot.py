"""Remakes the picture in the manual."""

import subprocess
import sys
import tempfile
from pathlib import Path

from browser import resize, start_chromium

ROOT = Path(__file__).parents[2]
SCENARIO = ROOT / "scenarios/frameworks/sometimes/vllm_beside_a_small_model.json"
WIDTH = 1200


def main(pgsim: str) -> None:
    with tempfile.TemporaryDirectory() as folder, start_chromium(Path(folder)) as browser:
        page = Path(folder) / "page.html"
        command = [Path(pgsim).resolve(), "check", SCENARIO.name, "--html", page]
        subprocess.run(command, cwd=SCENARIO.parent, stdout=subprocess.DEVNULL)
        resize(browser, WIDTH, 800)
        browser.get(page.as_uri())
        script = "return document.querySelector('.fail .cluster').getBoundingClientRect().bottom"
        resize(browser, WIDTH, round(browser.execute_script(script)) + 12)
        browser.save_screenshot(str(ROOT / "docs/page.png"))


if __name__ == "__main__":
    main(sys.argv[1])
