"""The manual's examples run, and say what the program says."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import reference
from support import cli

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    return [
        pytest.param(block, id=f"{page.name}-{number}")
        for page in PAGES
        for number, block in enumerate(
            re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text(encoding="utf-8"))
        )
    ]


@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(memory, code):
    done = subprocess.run(
        [sys.executable, "-W", "error", "-c", code], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a Unix shell")
@pytest.mark.parametrize("session", blocks("console"))
def test_terminal_sessions_print_what_is_shown(session, home):
    """A command that is shown without output need only succeed."""
    environment = {
        **os.environ,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    }
    if "memnotes init" not in session:
        session = f"$ memnotes init\n{session}"
    for command, shown in re.findall(
        r"(?m)^\$ (.*<<'END'\n(?:.*\n)*?END|.*)\n((?:(?!\$ ).*\n)*)", session
    ):
        done = subprocess.run(
            command, shell=True, input="", capture_output=True, encoding="utf-8", env=environment
        )
        assert done.returncode == 0, done.stderr
        assert (
            not shown or [line.rstrip() for line in done.stdout.splitlines()] == shown.splitlines()
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_shell_recipes_use_real_commands_and_flags(page):
    known = {context.command_path: context.command for context in reference.commands()}
    code = "\n".join(
        re.findall(r"(?ms)^```(?:sh|console)\n(.*?)^```$", page.read_text(encoding="utf-8"))
    )
    for name, rest in re.findall(r"(?m)(?:^|[|$] )(memnotes (?:thread )?[a-z]+)([^|#\n]*)", code):
        flags = {flag for parameter in known[name].params for flag in parameter.opts}
        assert set(re.findall(r" (--[a-z-]+)", rest.partition(" -- ")[0])) <= flags, name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings
        ]


def test_the_readme_shows_the_session_note_that_the_demo_writes():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    (note,) = re.findall(r"(?ms)^```markdown\n(.*?)^```$", readme)
    assert note in cli("demo").stdout


def test_the_reference_has_not_drifted():
    def words(text):
        """Click's versions lay out help a little differently."""
        return re.findall(r"\w+", text)

    assert words(reference.PAGE.read_text(encoding="utf-8")) == words(reference.page()), (
        "run: python tests/reference.py"
    )
