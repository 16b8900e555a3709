import json
import shlex
import sys

import pytest
from model_server import Says, failure, note, reading
from support import chat, cli, files, write

from memnotes import Memory
from memnotes.remember.extract import prompts
from memnotes.remember.extract.requests import CHUNK_TOKENS
from memnotes.settings import save_setting
from memnotes.text.tokens import estimate_tokens

SECRET = "ghp_" + "aB3" * 12
TALK = chat(
    "I live in Lisbon.",
    "Lisbon is lovely.",
    "I'm allergic to sesame.",
    "I'll avoid it.",
    id="a",
    date="2026-03-02",
)
BOTH = reading(note("I live in Lisbon.", "t1"), note("I have a sesame allergy.", "t3"))


def facts(memory, **filters):
    return sorted(
        found.text for found in memory.notes(type=("fact", "procedure", "episode"), **filters)
    )


def fact(memory, word):
    (found,) = (found for found in memory.notes(type="fact") if word in found.text)
    return found


def summary(memory):
    return memory.notes(type="session")[0]


def about(word, text, *turns, **details):
    """A reply that points at the note shown with this word."""

    def reply(request):
        shown = json.loads(request["messages"][0]["content"])["existing_notes"]
        (label,) = (known["label"] for known in shown if word in known["text"])
        return reading(note(text, *turns, target=label, links=[label], **details))

    return reply


def test_a_reading_becomes_notes_and_is_not_repeated(memory, server):
    details = {
        "tags": ["Home"],
        "keywords": ["Portugal"],
        "importance": 0.7,
        "valid_from": "2026-02-01",
    }
    server.answer(reading(note("I live in Lisbon.", "t1", **details), decisions=["Avoid sesame."]))
    report = memory.ingest(TALK, llm="anthropic")
    assert (report.new, report.input_tokens, report.output_tokens, report.warnings) == (
        1,
        100,
        20,
        [],
    )
    assert facts(memory) == ["I live in Lisbon."]
    home = fact(memory, "Lisbon")
    assert (home.tags, str(home.valid_from), home.frontmatter["importance"]) == (
        ("home",),
        "2026-02-01",
        "0.7",
    )
    assert memory.search("Portugal")[0].path == home.path
    assert summary(memory).text == "## Summary\n- They talked.\n\n## Decisions\n- Avoid sesame."
    first = {
        "label": "t1",
        "role": "user",
        "date": "2026-03-02, Monday",
        "text": "I live in Lisbon.",
    }
    assert server.data()["conversation"][0] == first
    before = files(memory.path)
    assert memory.ingest(TALK, llm="anthropic").unchanged == 1
    assert (files(memory.path), len(server.requests)) == (before, 1)


def test_the_transcript_is_saved_before_the_call(memory, server):
    seen = []
    server.answer(lambda request: seen.extend(memory.path.glob("transcripts/*/*.md")) or BOTH)
    memory.ingest(TALK, llm="anthropic")
    assert len(seen) == 1


def test_a_key_alone_turns_nothing_on(memory, server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-test")
    assert memory.ingest(TALK).new == 1
    assert server.requests == []


def test_items_that_do_not_hold_up_are_dropped(memory, server):
    server.answer(
        reading(
            note("I own a yacht.", "t1", "t9"),
            note("I own a plane."),
            note("I own a horse.", "t1", action="replaces", target="n7"),
            note("I love cities.", "t2"),
            note("The user loves views.", "t2", about="project"),
            note("I'm sorry, but I can't help with that.", "t1"),
            note("I am core.", "t1", type="core"),
            note(["x"], "t1", type=["fact"]),
            "text",
            note(
                "I live in Lisbon.",
                1,
                importance="high",
                valid_from="soon",
                tags=None,
                links=["n9"],
            ),
        )
    )
    memory.ingest(TALK, llm="anthropic")
    assert facts(memory) == ["I live in Lisbon."]


@pytest.mark.parametrize(
    "bad",
    [
        Says(json.dumps(BOTH), "max_tokens"),
        Says("", "refusal"),
        "{not json",
        reading(overview=["I apologize, but I cannot summarise this."]),
        failure(500),
    ],
)
def test_a_failure_keeps_the_offline_result_and_a_later_run_retries(memory, server, bad):
    server.answer(bad)
    report = memory.ingest(TALK, llm="anthropic")
    assert "offline result is kept" in report.warnings[0] and not report.stopped
    assert facts(memory) == ["I live in Lisbon.", "I'm allergic to sesame."]
    assert "User: " in summary(memory).text
    server.answer(BOTH)
    assert memory.ingest(TALK, llm="anthropic").upgraded == 1
    assert facts(memory) == ["I live in Lisbon.", "I'm allergic to sesame."]
    assert "They talked." in summary(memory).text


def test_an_access_error_stops_the_batch(memory, server):
    server.answer(failure(401))
    report = memory.ingest(TALK, chat("I play the oboe.", id="b"), llm="anthropic")
    assert (report.stopped, report.new, len(server.requests)) == (True, 1, 1)
    assert len(facts(memory)) == 2


def test_a_grown_conversation_sends_only_its_new_turns_and_the_summary(memory, server):
    server.answer(BOTH, reading(note("I play the oboe.", "t1")))
    memory.ingest(TALK, llm="anthropic")
    memory.ingest(
        {**TALK, "messages": TALK["messages"] + chat("I play the oboe.")["messages"]},
        llm="anthropic",
    )
    assert [turn["text"] for turn in server.data()["conversation"]] == ["I play the oboe."]
    assert "They talked." in server.data()["summary_so_far"]
    assert len(facts(memory)) == 3


def test_repeats_confirm_replacements_supersede_and_links_resolve(memory, server):
    old = memory.add("My tea of choice is oolong.", date="2026-01-01").path
    server.answer(about("oolong", "Nothing beats a half-oxidised brew.", "t1", action="repeat"))
    memory.ingest(chat("Still that same tea for me.", date="2026-02-01"), llm="anthropic")
    assert (facts(memory), memory.get(old).confirmations) == (["My tea of choice is oolong."], 1)
    server.answer(about("oolong", "Sencha won me over.", "t1", action="replaces"))
    memory.ingest(chat("As for tea, sencha won me over.", date="2026-03-01"), llm="anthropic")
    assert [version.text for version in memory.history(old)] == [
        "My tea of choice is oolong.",
        "Sencha won me over.",
    ]
    server.answer(about("Sencha", "I own an iron kettle.", "t1"))
    memory.ingest(chat("I got an iron kettle for the sencha.", date="2026-04-01"), llm="anthropic")
    assert [found.text for found in memory.backlinks(fact(memory, "Sencha").path)] == [
        "I own an iron kettle."
    ]


def test_the_assistant_alone_retires_nothing(memory, server):
    memory.add("The build tool is Make.", date="2026-01-01")
    server.answer(about("Make", "Bazel does the work.", "t2", action="replaces", about="project"))
    memory.ingest(chat("Which build tool?", "Probably Bazel.", date="2026-02-01"), llm="anthropic")
    assert facts(memory) == ["Bazel does the work.", "The build tool is Make."]


def test_long_conversations_and_long_turns_go_in_chunks(memory, server):
    long_turn = " ".join(f"Item {number} of the ledger." for number in range(2500))
    server.answer(
        reading(note("I keep bees.", "t1")), about("bees", "I have hives.", "t1", action="repeat")
    )
    memory.ingest(chat("I keep bees.", "Nice.", long_turn, "长" * 9000), llm="anthropic")
    sent = [server.data(number)["conversation"] for number in range(len(server.requests))]
    assert (
        max(sum(estimate_tokens(turn["text"]) for turn in chunk) for chunk in sent) <= CHUNK_TOKENS
    )
    assert (
        "".join(turn["text"] for chunk in sent for turn in chunk)
        == f"I keep bees.Nice.{long_turn}{'长' * 9000}"
    )
    assert "They talked." in server.data()["summary_so_far"]
    assert facts(memory) == ["I keep bees."]


def test_secrets_are_neither_sent_nor_stored(memory, server):
    write(memory, "facts/deploy.md", f"I deploy with the token {SECRET}")
    server.answer(
        reading(
            note(f"I deploy with {SECRET}", "t1", tags=[SECRET], keywords=[SECRET]), title=SECRET
        )
    )
    memory.ingest(chat(f"I deploy with {SECRET} <private>from Oslo</private>"), llm="anthropic")
    assert server.data()["existing_notes"][0]["text"] == "I deploy with the token [redacted]"
    assert "aB3" not in str(server.requests) and "Oslo" not in str(server.requests)
    assert [
        path for path, data in files(memory.path).items() if "ab3" in f"{path}{data}".lower()
    ] == ["facts/deploy.md"]


def test_scopes(memory, server):
    Memory(memory.path, user="bo").add("I live in Oslo.")
    Memory(memory.path, user="ada", project="other").add("The sesame service lives in Go.")
    Memory(memory.path, user="ada").add("I like Lisbon's trams.")
    ada = Memory(memory.path, user="ada", project="shop")
    server.answer(
        reading(
            note("I live in Lisbon.", "t1"), note("The shop bans sesame.", "t3", about="project")
        )
    )
    ada.ingest(TALK, llm="anthropic")
    assert [known["text"] for known in server.data()["existing_notes"]] == [
        "I like Lisbon's trams."
    ]
    assert (fact(ada, "live in").project, fact(ada, "bans").project, fact(ada, "bans").user) == (
        None,
        "shop",
        "ada",
    )
    assert memory.ingest(llm="anthropic", upgrade=True).upgraded == 0
    assert facts(memory) == []


def test_upgrade_adds_only_what_is_new_and_keeps_an_edited_summary(memory, server):
    memory.ingest(TALK)
    file = memory.path / summary(memory).path
    file.write_text(file.read_text() + "My own remark.\n")
    assert memory.ingest(TALK, llm="anthropic").unchanged == 1 and server.requests == []
    server.answer(
        reading(*BOTH["notes"], note("Never suggest tahini.", "t3", "t4", type="procedure"))
    )
    assert memory.ingest(llm="anthropic", upgrade=True).upgraded == 1
    assert facts(memory) == [
        "I live in Lisbon.",
        "I'm allergic to sesame.",
        "Never suggest tahini.",
    ]
    assert fact(memory, "Lisbon").confirmations == 0
    assert "My own remark." in summary(memory).text and "They talked." not in summary(memory).text
    assert memory.ingest(llm="anthropic", upgrade=True).upgraded == 0
    assert len(server.requests) == 1


@pytest.mark.parametrize("how", ["forget", "purge", "delete"])
def test_upgrade_never_brings_back_a_removed_fact(memory, server, how):
    memory.ingest(TALK)
    path = fact(memory, "Lisbon").path
    (memory.path / path).unlink() if how == "delete" else getattr(memory, how)(path)

    def reply(request):
        turns = json.loads(request["messages"][0]["content"])["conversation"]
        return reading(
            *(
                note("Home is Portugal's capital.", t["label"])
                for t in turns
                if "Lisbon" in t["text"]
            )
        )

    server.answer(reply)
    assert memory.ingest(TALK, llm="anthropic", upgrade=True).upgraded == 1
    assert facts(memory) == ["I'm allergic to sesame."]
    assert how == "delete" or "Lisbon" not in json.dumps(server.data())


def test_on_the_command_line_a_bulk_import_asks_and_reports_tokens(memory, home):
    (home / "talks.json").write_text(
        json.dumps([chat(f"Tell me about {n}.", id=str(n)) for n in range(10)])
    )
    answer = f"Here you go:\n```json\n{json.dumps(reading(note('I count things.', 't1')))}\n```"
    save_setting(
        "command",
        shlex.join([sys.executable, "-S", "-c", f"open('called', 'w'); print({answer!r})"]),
    )
    assert (
        "The model will read about"
        in cli("ingest", "talks.json", "--llm", "command", status=1).stderr
    )
    assert not (home / "called").exists()
    done = cli("ingest", "talks.json", "--llm", "command", "--yes")
    assert "10 new" in done.stderr and "The model read" in done.stderr
    assert facts(memory) == ["I count things."]


def test_on_the_command_line_a_missing_key_keeps_the_offline_result(memory):
    done = cli("ingest", "-", "--llm", "anthropic", input=json.dumps(TALK), status=1)
    assert "ANTHROPIC_API_KEY is not set" in done.stderr
    assert len(facts(memory)) == 2


def test_labels_in_place_of_text_are_not_stored(memory, server):
    notes = [note("t1, t2", "t1"), note("I live in Lisbon.", "t1")]
    server.answer(reading(*notes, overview=["t1"], topics=["t1", "t2"]))
    memory.ingest(TALK, llm="anthropic")
    assert facts(memory) == ["I live in Lisbon."]
    assert "Lisbon" in summary(memory).text and "t1" not in summary(memory).text


@pytest.mark.parametrize("name", ["EXTRACTION", "WORK", "FOLDING", "GENERALISING"])
def test_every_list_of_texts_in_a_schema_has_an_end(name):
    schema = json.dumps(getattr(prompts, f"{name}_SCHEMA"))
    lists = schema.count('"items": {"type": "string"}')
    assert lists == schema.count('"items": {"type": "string"}, "maxItems"') > 0


def test_a_reply_with_nothing_usable_leaves_the_offline_result(memory, server):
    """This is the kind of reply that SmolLM2-135M gave under llama.cpp."""
    server.answer(reading(note("I'm allergic to bees.", "n1"), title="n2", overview=["n2"]))
    (warning,) = memory.ingest(TALK, llm="openai").warnings
    assert "use a stronger model" in warning
    assert facts(memory) == ["I live in Lisbon.", "I'm allergic to sesame."]
