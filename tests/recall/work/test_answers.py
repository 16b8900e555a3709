import json
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sources.sessions import Session
from support import cli

from memnotes import Memory

ERROR = "E   sqlite3.OperationalError: no such table: coupon_codes"


@pytest.mark.parametrize("size", [{}, {"max_chars": 2000}, {"budget": 500}])
def test_the_outcome_comes_with_the_request(worked, size):
    text = worked.context("CLI hangs on exit", **size).text
    assert "user: The CLI hangs for a second on exit." in text
    assert "`MetricsClient.close` waits for its upload" in text
    assert "`flush_timeout` to 100 ms" in text
    assert "user: yes" not in text
    assert "coupon" not in text


def test_a_command_is_found_by_its_description(worked):
    assert "ran: make tidy" in worked.context("Which command formats the code?").text


def test_the_command_that_was_run_most_comes_first(worked, shop):
    session = Session("styles", shop).ask("Tidy up.")
    session.call("Bash", command="black .", description="Format code")
    for other in ("make lint", "make test", "make docs"):
        session.call("Bash", command=f"make fmt && {other}", description="Format code, and check")
    worked.ingest(session.call("Bash", command="make fmt", description="Format the code").text())
    parts = worked.context("Which command formats the code?", max_chars=150).parts
    assert [part.text for part in parts] == ["make fmt  # Format the code"]


@pytest.mark.parametrize(
    "prompt",
    [
        "yes do option 1",
        "ok go ahead and fix it",
        "commit and push",
        "no, the other one",
        "can you review PR 102",
        "What is the capital of Mongolia?",
    ],
)
def test_steering_and_other_topics_get_nothing(worked, prompt):
    assert worked.context(prompt).text == ""


def test_a_pin_is_given_even_to_a_prompt_that_only_steers(worked):
    worked.add("Deploys happen on Tuesdays.", pin=True)
    assert [part.text for part in worked.context("yes do it").parts] == [
        "Deploys happen on Tuesdays."
    ]


def test_an_instruction_that_the_user_added_is_in_every_context(worked):
    worked.add("Always answer in German.", type="procedure")
    for prompt in ("yes do it", "What is the capital of Mongolia?", "CLI hangs on exit", None):
        assert worked.context(prompt).text.count("Always answer in German.") == 1


def test_another_project_gets_nothing(worked, home):
    (home / "game").mkdir()
    elsewhere = Memory(worked.path, project=home / "game")
    assert elsewhere.context("CLI hangs on exit").text == ""
    assert elsewhere.help_with(ERROR).text == ""
    assert elsewhere.context().text == ""


@pytest.mark.parametrize("remove", [Memory.forget, Memory.purge])
def test_a_removed_session_is_not_recalled(worked, remove):
    remove(worked, *worked.notes(file="src/metrics.py"), *worked.notes(file="src/checkout.py"))
    assert "flush_timeout" not in worked.context("CLI hangs on exit").text
    assert worked.help_with(ERROR).text == ""
    assert worked.notes(file="src/metrics.py") == []


@pytest.mark.parametrize(
    ("asked", "reply", "question"),
    [
        ("Die Rechnungen werden doppelt versendet.", "Es lag an", "Rechnung doppelt versendet"),
        ("Счета отправляются дважды.", "Причина была в", "почему счета отправлялись дважды"),
        ("請求書が二重に送信されます。", "原因は", "請求書の二重送信の原因は？"),
    ],
)
def test_work_in_other_languages(worked, shop, asked, reply, question):
    session = Session("other", shop).ask(asked).edit("mail.py").reply(f"{reply} `retry_queue`.")
    worked.ingest(session.text())
    assert "`retry_queue`" in worked.context(question).text


def test_a_known_error_gets_the_steps_that_resolved_it(worked):
    for context in (worked.help_with(f"Traceback:\n{ERROR}"), worked.context(ERROR)):
        assert "ran: alembic upgrade head" in context.text
        assert "the migration had not been applied" in context.text


def test_a_fix_is_given_once(worked):
    keys = [part.key for part in worked.help_with(ERROR).parts]
    assert keys
    assert worked.help_with(ERROR, exclude=keys).text == ""


@pytest.mark.parametrize(
    "error", ["", "Exit code 1", "ModuleNotFoundError: No module named 'yaml'"]
)
def test_another_error_gets_no_fix(worked, error):
    assert worked.help_with(error, "pytest tests/test_checkout.py").text == ""


def test_a_failure_that_was_not_resolved_gets_no_fix(worked, shop):
    error = "error: linker `cc` not found while building libsodium"
    unresolved = Session("stuck", shop).ask("Build it.").run("cargo build", error, error=True)
    worked.ingest(unresolved.edit("Cargo.toml").reply("I could not build it.").text())
    assert worked.help_with(error, "cargo build").text == ""


@pytest.mark.parametrize(
    ("path", "count"),
    [("src/metrics.py", 1), ("metrics.py", 1), ("src/invoices", 1), ("src", 3), ("rics.py", 0)],
)
def test_list_gives_the_sessions_that_changed_a_file(worked, shop, path, count):
    listed = json.loads(cli("list", "--file", path, "--json", cwd=shop).stdout)
    assert [note["type"] for note in listed] == ["session"] * count


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(chars=st.integers(0, 900), prompt=st.sampled_from(["CLI hangs on exit", ERROR, None]))
def test_any_size_holds(worked, chars, prompt):
    assert len(worked.context(prompt, max_chars=chars).text) <= chars


@pytest.mark.parametrize("prompt", ["ERR4512", "code ERR4512", "test_sync is failing again"])
def test_a_code_or_an_identifier_names_something(memory, prompt):
    memory.add("The code of test_sync is ERR4512 when it is failing.")
    assert "ERR4512" in memory.context(prompt).text


def test_a_prompt_that_is_plainly_about_the_work_gets_no_diet(worked, shop):
    worked.add("I'm allergic to sesame.", personal=True)
    cart = Session("cart", shop).ask("The cart total is one cent off.").edit("cart.py")
    worked.ingest(cart.reply("`line_total` rounded too early.").text())
    anywhere = Memory(worked.path)
    text = anywhere.context("the cart total is a cent off again").text
    assert "`line_total`" in text
    assert "sesame" not in text
    assert "sesame" in anywhere.context("what should I cook tonight?").text


def test_an_error_about_another_name_gets_no_fix(worked, shop):
    failed = "FAILED tests/billing/test_invoice.py::test_total_of_one_line - KeyError: {}"
    session = Session("keys", shop).ask("Fix the totals.")
    session.run("pytest -x", failed.format("currency"), error=True).edit("invoice.py")
    worked.ingest(session.run("pytest -x").reply("Old rows have no currency.").text())
    assert "Old rows" in worked.help_with(failed.format("currency")).text
    assert worked.help_with(failed.format("vat")).text == ""


def test_a_command_that_only_looked_around_is_left_out(worked):
    assert "grep" not in worked.context("CLI hangs on exit", budget=2000).text


def test_list_leaves_out_the_same_path_in_another_repository(worked, shop, home):
    subprocess.run(["git", "init", "-q", home / "game"], check=True)
    other = Session("game", home / "game").ask("Count the frames.").edit("src/metrics.py")
    Memory(worked.path).ingest(other.reply("They are counted.").text())
    listed = json.loads(cli("list", "--file", "src/metrics.py", "--json", cwd=shop).stdout)
    assert ["hangs" in note["text"] for note in listed] == [True]
