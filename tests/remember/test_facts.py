"""Facts from end to end: whose they are, where they hold, and what ends them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from model_server import failure, note, reading
from sources.sessions import Session
from support import chat, cli

from memnotes import Memory

STATEMENTS = ("fact", "procedure", "episode")
BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "facts.py"


def texts(memory, **options):
    return {note.text for note in memory.notes(type=STATEMENTS, **options)}


def say(text, day="2026-03-01"):
    return cli("ingest", "-", input=json.dumps(chat(text, "OK.", date=day)))


@pytest.fixture
def work(memory, home):
    """Import a coding session, in which the user says the given things."""

    def work(name, project, *remarks):
        folder = home / project
        subprocess.run(["git", "init", "-q", folder], check=True)
        session = Session(name, folder)
        for remark in remarks:
            session.ask(remark).edit("cart.py").reply("Done.")
        path = home / f"{name}.jsonl"
        path.write_text(session.text())
        memory.ingest(path)
        return Memory(memory.path, project=folder)

    return work


def test_a_draft_for_a_friend_changes_nothing(memory):
    cli("add", "I live in Hamburg.", "--date", "2026-01-01")
    say("write a cover letter for my friend Sam. his notes: I am a nurse. I live in Bristol.")
    assert texts(memory) == texts(memory, history=True) == {"I live in Hamburg."}


def test_what_is_said_in_a_project_stays_there_unless_it_is_about_the_person(work):
    said = {
        "Always run make lint before committing.",
        "We use Postmark for sending receipts.",
        "I'm colour blind.",
    }
    assert texts(work("s1", "shop", *sorted(said))) == said
    blog = work("s2", "blog", "fix the footer")
    assert texts(blog) == {"I'm colour blind."}
    assert "Postmark" not in blog.context("what do we use for sending receipts?").text


def test_an_order_becomes_a_rule_when_it_recurs_in_another_session(work):
    order = "run the tests first"
    assert texts(work("s1", "shop", order, "Always write steps_count now", order)) == set()
    assert texts(work("s2", "blog", order)) == set()
    shop = work("s3", "shop", order)
    assert texts(shop) == {"Run the tests first."}
    assert shop.doubtful() == []


@pytest.mark.parametrize(
    ("old", "new", "is_replaced"),
    [
        ("I live in Berlin.", "We moved to Supabase last month.", False),
        ("My name is Ana.", "I'm Peruvian.", False),
        ("I live in Brooklyn.", "I live in New York", False),
        ("I like Porto.", "I live in Porto.", False),
        ("मेरा बेटा पुणे में रहता है", "मेरी बेटी पुणे में रहती है", False),
        ("Nightly backup: ✅", "Nightly backup: ❌", False),
        ("my manager is Priya", "I report to Svenja now", True),
        ("I take 50 mcg of levothyroxine", "they upped my levothyroxine to 75", True),
    ],
)
def test_a_fact_ends_only_on_evidence(memory, old, new, is_replaced):
    memory.add(old, date="2026-01-01")
    memory.add(new, date="2026-02-01")
    assert texts(memory) == ({new} if is_replaced else {old, new})


def test_facts_that_may_conflict_are_recalled_together_with_their_dates(memory):
    memory.add("I live in Brooklyn.", date="2026-01-01")
    memory.add("I live in New York.", date="2026-02-01")
    context = cli("context", "what is there to do in Brooklyn?").stdout
    for part in ("Brooklyn.", "New York.", "2026-01-01", "2026-02-01"):
        assert part in context


def test_facts_about_one_person_are_linked_and_are_no_conflict(memory):
    first = memory.add("My sister Ines lives in Braga.")
    second = memory.add("My sister Ines is a vet.")
    assert Path(first.path).stem in (memory.path / second.path).read_text()
    assert memory.unsure_pairs() == []


def test_one_clause_of_a_turn_ends_and_the_other_holds(memory):
    say("I'm vegetarian and my son Theo is allergic to peanuts.", "2026-01-01")
    say("I'm not vegetarian any more.", "2026-02-01")
    assert texts(memory) == {"My son Theo is allergic to peanuts.", "I'm not vegetarian any more."}


def test_an_import_in_another_language_says_so_once(memory, home):
    for number, text in enumerate(["Ich wohne in Hamburg.", "Je suis allergique aux noix."]):
        (home / f"{number}.json").write_text(json.dumps(chat(text, "OK.")))
    said = cli("ingest", "0.json", "1.json").stderr
    assert said.count("facts are picked offline from English only") == 1
    assert "--llm" in said
    assert "English" not in say("I live in Hamburg.").stderr


def test_an_instruction_is_in_every_context_once_it_is_added_or_confirmed(memory):
    prompt = "how do tides work?"
    say("From now on, give me prices in euros.")
    assert "euros" not in memory.context(prompt).text
    memory.confirm(*memory.notes(type="procedure"))
    cli("add", "Always answer in German.")
    context = cli("context", prompt).stdout
    assert "prices in euros" in context and "Always answer in German." in context


def test_the_benchmark_scores_a_model_without_the_cases_it_failed_on(home, server):
    cases = [
        {"text": "Ich halte Bienen.", "durable": True, "key": "bienen"},
        {"text": "Wie spät ist es?", "durable": False, "key": ""},
        {"text": "I live in Oslo.", "durable": True, "key": "oslo"},
    ]
    (home / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    right, wrong = note("Ich halte Bienen.", "t1"), note("Es ist spät.", "t1")
    server.answer(reading(right), reading(wrong), failure(400))
    command = [sys.executable, BENCHMARK, "--extraction", "cases.jsonl", "--llm", "anthropic"]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    assert json.loads(printed) == {"precision": 0.5, "recall": 1.0, "failures": 1}
    assert not list(home.rglob("memnotes-vaults"))
