"""Runs what the README and the tutorial show.

A line of an `sh` block is a command, which must exit with 0 or as its comment says. A block with no
language is output of the command before it, where `...` stands for anything. A block whose first
line is a comment is the file that it names, and any other Python block is run.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# These build or install pgsim; tests/install/run tries them.
SETUP = ("tools/", "pip ", "sudo ")


def blocks_of(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def pattern_of(shown):
    lines = [
        "(?s:.*?)" if line.strip() == "..." else re.escape(line).replace(r"\.\.\.", ".*") + "\n"
        for line in shown.splitlines()
    ]
    return "".join(lines)


def run(line, folder):
    status = re.search(r"# exits (\d)", line)
    command = re.sub(r"^pytest\b", f"{shlex.quote(sys.executable)} -m pytest", line)
    environment = {**os.environ, "PATH": f"{ROOT / 'build'}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == (int(status[1]) if status else 0), (
        f"{line}\n{done.stdout}{done.stderr}"
    )
    return done.stdout


@pytest.mark.parametrize(("page", "least_commands"), [("README.md", 6), ("docs/tutorial.md", 10)])
def test_the_page_is_true(page, least_commands, tmp_path):
    for folder in "scenarios", "programs":
        (tmp_path / folder).symlink_to(ROOT / folder)
    outputs = []
    for language, text in blocks_of(page):
        if language == "sh":
            outputs += [
                run(line, tmp_path) for line in text.splitlines() if not line.startswith(SETUP)
            ]
        elif text.startswith("# "):
            (tmp_path / text.splitlines()[0].removeprefix("# ")).write_text(text)
        elif language == "python":
            subprocess.run([sys.executable, "-c", text], cwd=tmp_path, check=True)
        else:
            assert language == ""
            assert re.search(pattern_of(text), outputs[-1]), f"{text}\nis not in\n{outputs[-1]}"
    assert len(outputs) >= least_commands


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link
