import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import cli, write

NOTES = {
    "zh": "我下个月要去北京出差，住在王府井。",
    "ja": "来週、東京で猫カフェに行きます。",
    "ko": "저는 서울에서 김치찌개를 먹었습니다.",
    "th": "ฉันชอบกินผัดไทยที่กรุงเทพ",
    "hi": "मुझे दिल्ली की किताबें पसंद हैं।",
    "ru": "Моя собака живёт в Москве.",
    "de": "Die Straße in Tromsø ist schön.",
    "cpp": "The engine is written in C++.",
    "c": "The driver is written in C.",
    "fsharp": "The pricing service uses F#.",
    "version": "We pinned v3.11.2 after OPS-12 broke src/app.py today.",
    "other": "We pinned v3.2.11 after OPS-21 and 12 more broke lib/app.js in src.",
    "code": "Call parseHttpHeader, then retry_with_backoff.",
    "letters": "I moved to the US in May and use R.",
    "hamlet": "To be, or not to be => that",
}


@pytest.fixture
def shelf(memory):
    for number, (name, text) in enumerate(NOTES.items()):
        write(memory, f"n{number}/-.md", f"---\nid: {name}\n---\n{text}")
    return memory


@pytest.mark.parametrize(
    ("query", "name"),
    [
        *[
            ("北京", "zh"),
            ("猫", "ja"),
            ("東京", "ja"),
            ("서울", "ko"),
            ("김치찌개", "ko"),
            ("ผัดไทย", "th"),
        ],
        *[
            ("दिल्ली", "hi"),
            ("СОБАКА", "ru"),
            ("strasse", "de"),
            ("tromso", "de"),
            ("ｓｃｈｏｎ", "de"),
        ],
        *[
            ("C++", "cpp"),
            ("c", "c"),
            ("f#", "fsharp"),
            ("v3.11.2", "version"),
            ("3.11.2", "version"),
        ],
        *[
            ("ops-12", "version"),
            ("src/app.py", "version"),
            ("app.py", "version"),
            ("parsehttpheader", "code"),
        ],
        *[
            ("http header", "code"),
            ("backoff", "code"),
            ("retry_with_backoff", "code"),
            ("US", "letters"),
        ],
        *[("may", "letters"), ("R", "letters"), ('"to be or not"', "hamlet"), ("=>", "hamlet")],
    ],
)
def test_words_in_any_script(shelf, query, name):
    assert shelf.search(query)[0].text == NOTES[name]


@pytest.mark.parametrize(
    ("prompt", "name"),
    [
        ("我去北京住在哪里？", "zh"),
        ("東京で何をしますか", "ja"),
        ("서울에서 뭐 먹었어?", "ko"),
        ("Где живёт моя собака?", "ru"),
    ],
)
def test_context_in_any_script(shelf, prompt, name):
    assert NOTES[name] in shelf.context(prompt).text


def test_phrases_and_exclusions(memory):
    write(memory, "a.md", "We took the night train to Vienna.")
    write(memory, "b.md", "The train was late at night, so we slept in a hostel.")
    assert [hit.path for hit in memory.search('"Night  train"')] == ["a.md"]
    assert [hit.path for hit in memory.search('train -"night train"')] == ["b.md"]
    assert [
        hit["path"] for hit in json.loads(cli("search", "train", "-hostels", "--json").stdout)
    ] == ["a.md"]


def test_a_quoted_version_is_found_however_it_is_attached(memory):
    for number, text in enumerate(["Pin v4.17.3.", "Use lodash@4.17.3", "Not v4.17.30 or 14.17.3"]):
        write(memory, f"{number}.md", text)
    assert sorted(hit.path for hit in memory.search('"4.17.3"')) == ["0.md", "1.md"]


def test_filters(memory):
    memory.add("The ferry was rough.", type="episode", tags="travel/greece", date="2025-06-01")
    memory.add("Book a ferry early.", type="procedure", date="2026-02-01")
    write(memory, "a.md", "An undated ferry.")

    def found(**filters):
        return sorted(hit.type for hit in memory.search("ferry", **filters))

    assert found() == ["episode", "note", "procedure"]
    assert found(type="note") == ["note"]
    assert found(tags="#Travel") == found(until="2025-06-01") == ["episode"]
    assert found(since="2025-06-02") == ["procedure"]


def test_a_hit_gives_its_place_and_its_matches(memory):
    write(
        memory,
        "trip.md",
        "---\ncreated: 2026-03-15\n---\n"
        "# Trip\nPacked.\n\n## Hotel\n\nWe stayed near the gardens.\n",
    )
    (hit,) = json.loads(cli("search", "garden", "--json").stdout)
    assert (hit["path"], hit["line"], hit["title"], hit["type"], hit["date"]) == (
        "trip.md",
        9,
        "Trip",
        "note",
        "2026-03-15",
    )
    assert [hit["text"][start:end] for start, end in hit["matches"]] == ["gardens"]
    assert cli("search", "garden").stdout.startswith("trip.md:9 ")


def test_a_spelling_is_suggested_only_from_what_the_caller_may_see(memory):
    write(memory, "a.md", "My telescope is big.")
    write(memory, "b.md", "---\nscope_user: ada\n---\nMy periscope is secret.")
    assert "Did you mean: telescope" in cli("search", "telescpoe").stderr
    assert memory.search("periscpoe").suggestion is None


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.text()
    | st.lists(
        st.sampled_from(
            [*"\"-*?:()\\'\0\ud800", " AND ", "31 feb ", "in 0000 ", "99999999 years ago"]
        )
    ).map("".join)
)
def test_any_text_is_a_valid_query(shelf, query):
    assert all(hit.text in NOTES.values() for hit in shelf.search(query))
    text = shelf.context(query).text
    assert not text or text.startswith("<memnotes>")
