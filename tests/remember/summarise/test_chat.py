from hypothesis import given
from hypothesis import strategies as st

from memnotes.model import Turn
from memnotes.remember.extract.offline import extract
from memnotes.remember.findings import Summary
from memnotes.remember.summarise.chat import summarise
from memnotes.text.prose import prose_lines, split_line


def chat(*texts):
    return [Turn(str(n), "assistant" if n % 2 else "user", text) for n, text in enumerate(texts)]


TRIP = chat(
    "Hi there! Can you help me plan a rail trip to Vienna? I prefer night trains.",
    "The night train to Vienna leaves Zurich at nine.\n```\nbook --vienna --night\n```",
    "Let's go with the sleeper cabin. I'll book the rail pass on Monday.",
    "A sleeper cabin on the night train includes breakfast.",
)


def sentences(text):
    return [sentence for line in prose_lines(text) for sentence, _ in split_line(line)]


def test_summarises_in_the_speakers_words():
    summary = summarise(TRIP, extract(TRIP, None))
    assert summary.title == "Plan a rail trip to Vienna?"
    assert summary.decisions == ("Let's go with the sleeper cabin.",)
    assert summary.actions == ("I'll book the rail pass on Monday.",)
    assert summary.preferences == ("I prefer night trains.",)
    assert {"Vienna", "sleeper cabin"} <= set(summary.topics)
    spoken = {
        f"{turn.role.capitalize()}: {sentence}"
        for turn in TRIP
        for sentence in sentences(turn.text)
    }
    assert 2 <= len(summary.overview) <= 4
    assert set(summary.overview) <= spoken


def test_a_given_title_is_kept_on_one_line():
    assert summarise(TRIP, [], "Spring\ntrip").title == "Spring trip"


def test_names_label_lines_and_are_no_topics():
    turns = [
        Turn("1", "user", "Hey Mel! Mel, the pottery kiln arrived.", "Ana"),
        Turn("2", "user", "Ana, yay!", "Melanie"),
    ]
    summary = summarise(turns, [])
    assert "Ana: Mel, the pottery kiln arrived." in summary.overview
    assert "mel" not in " ".join(summary.topics).lower().split()


def test_a_language_without_spaces():
    summary = summarise(chat("你好！我想去东京旅行。东京的酒店贵吗？", "东京的酒店不便宜。"), [])
    assert summary.title == "我想去东京旅行"
    assert "东京" in summary.topics[0]


def test_nothing_spoken():
    assert summarise([Turn("1", "user", '{"a": 1}', is_json=True)], []) == Summary("Conversation")


def test_sentences_survive_abbreviations_and_quotes_and_skip_code():
    text = 'Dr. Lee uses v3.9 now. She said "Stop. Go." twice!\n$ ls -l\n- A point\nx = f(1);'
    assert list(sentences(text)) == [
        "Dr. Lee uses v3.9 now.",
        'She said "Stop. Go." twice!',
        "A point",
    ]


@given(
    st.lists(
        st.text() | st.text("ab 東京.\n").map(lambda text: "We decided " + text * 40), max_size=10
    )
)
def test_every_item_is_one_short_line(texts):
    summary = summarise(chat(*texts), [])
    for line in (
        summary.title,
        *summary.overview,
        *summary.topics,
        *summary.decisions,
        *summary.actions,
    ):
        assert len(line.splitlines()) == 1
        assert len(line) <= 300
    assert len(summary.decisions) <= 6


def hotel_chat(advice):
    return chat(
        "I'm going to Tokyo in April. Where should I stay?",
        advice,
        "Let's go with that one.",
        "Noted.",
    )


def test_an_accepted_recommendation_is_named():
    summary = summarise(
        hotel_chat("I recommend the Hotel Kumo, which is quiet. Trains stop nearby."), []
    )
    assert summary.decisions == ("Let's go with that one (the Hotel Kumo).",)
    assert summary.overview == (
        "User: I'm going to Tokyo in April.",
        "Assistant: I recommend the Hotel Kumo, which is quiet.",
    )
    assert {"Tokyo", "Hotel Kumo"} <= set(summary.topics)
    assert not {"noted", "recommend", "april"} & set(" ".join(summary.topics).lower().split())


def test_a_choice_among_several_recommendations_is_not_guessed():
    summary = summarise(
        hotel_chat("I recommend the Hotel Kumo. I also recommend the Sora. I suggest the Ume."), []
    )
    assert not any("(" in decision for decision in summary.decisions)


def test_picking_something_up_is_no_decision():
    assert summarise(chat("I picked up a few new recipes."), []).decisions == ()
