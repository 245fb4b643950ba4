"""Runs every snippet of the README and the docs.

A page's blocks run in order in one empty folder, which the guide's pages share.
A block marked `file=NAME` is saved. In a `console` block each `$` line is a command, and what follows is its output,
where `...` stands for anything but a warning: a page must show each one that its commands give.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
GUIDE = [ROOT / "docs" / "guide" / f"{name}.md" for name in ("program", "fast", "firmware", "hardware", "curve")]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TEXTS = {page.name: page.read_text() for page in PAGES} | {"guide": "".join(page.read_text() for page in GUIDE)}


@pytest.mark.slow_except("README.md", "assembly.md", "commands.md", "editors.md", "simulator.md", "language.md")
@pytest.mark.parametrize("page", [name for name, text in TEXTS.items() if "```console" in text])
def test_snippets_give_what_the_page_shows(page, tmp_path):
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "COLUMNS": "120",
    }
    for language, name, text in BLOCK.findall(TEXTS[page]):
        if name:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        for command, expected in COMMAND.findall(text) if language == "console" else ():
            done = subprocess.run(
                ["bash", "-c", command],
                cwd=tmp_path,
                env=environment,
                text=True,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(expected, done.stdout, flags), f"$ {command}\n{done.stdout}"
            assert done.stdout.count("warning:") <= expected.count("warning:"), f"$ {command}\n{done.stdout}"
            shows_failure = re.search(r"error|differ|leaks|fails", expected)
            assert done.returncode == 0 or shows_failure, f"$ {command}\n{done.stdout}"


def anchors(page):
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [*PAGES, *GUIDE, ROOT / "examples" / "README.md"], ids=lambda page: str(page.relative_to(ROOT))
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_repeats_only_figures_that_stand_in_their_page():
    assert set(re.findall(r"\d{1,3}(?:,\d{3})+", TEXTS["README.md"])) <= set(
        re.findall(r"[\d,]*\d", TEXTS["figures.md"])
    )
