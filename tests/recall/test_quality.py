"""A small invented history with model-labelled answers, which guards the ranking."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import chat, write

HISTORY = {
    "2025-10-02": [
        "The nightly import takes 40 minutes, can you look?",
        "The loader commits after every row. I made each file one transaction in src/loader.py.",
        "great. what about the flaky test in test_sync?",
        "It depended on dict ordering across threads. I sorted the keys before comparing.",
    ],
    "2025-11-10": [
        "We need a queue for the email jobs. Redis or RabbitMQ?",
        "I'd pick Redis with RQ: you already run Redis for sessions.",
        "ok let's go with RQ",
        "Done. Workers start with `rq worker emails`. They retry three times, with backoff.",
        "Also the staging DB is on port 5433 not 5432",
        "Noted, I updated .env.example.",
    ],
    "2025-12-01": [
        "Give me a good lentil soup recipe",
        "Sweat an onion, add 250 g of red lentils, a teaspoon of cumin and stock. Add lemon.",
        "what wine goes with it?",
        "A dry Riesling.",
    ],
    "2025-12-20": [
        "My landlord wants to raise the rent from 1200 to 1450. Is that legal?",
        "Increases are capped at 15% over three years, so 1380 is the most he can ask.",
    ],
}
HOMELAB = """# Homelab
## Network
The router is at 10.0.0.1.
## Backups
Restic runs nightly. Restore with `restic restore latest`.
## Printer
It takes toner TN-2420.
"""
ANSWERS = {
    "why was the import slow?": "every row",
    "how did we fix the flaky test?": "sorted the keys",
    "test_sync is failing again": "dict ordering",
    "which queue did we pick and why?": "already run Redis",
    "how do I start the email workers?": "rq worker emails",
    "which port is the staging database on?": "5433",
    "how much cumin in the lentil soup?": "a teaspoon",
    "what wine did you suggest?": "Riesling",
    "what's the max rent my landlord can ask?": "1380",
    "what did we do in November 2025?": "queue",
    "how do I restore a backup": "restic restore",
    "which toner do I need to buy?": "TN-2420",
    "what is the router's IP?": "10.0.0.1",
}
OFF_TOPIC = [
    "write a function to reverse a string",
    "fix the typo in the README",
    "Who painted Guernica?",
    "thanks",
]


@pytest.fixture
def history(memory):
    memory.ingest(*(chat(*said, date=day) for day, said in HISTORY.items()))
    write(memory, "Homelab.md", HOMELAB)
    return memory


def test_each_question_gets_its_answer_in_a_short_context(history):
    contexts = {question: history.context(question) for question in ANSWERS}
    assert [
        question for question, answer in ANSWERS.items() if answer not in contexts[question].text
    ] == []
    assert max(context.tokens for context in contexts.values()) < 200


@pytest.mark.xfail(strict=True, reason="it shares one word of three, and the turn says DB")
def test_a_command_that_shares_one_word_gets_its_answer(history):
    assert "5433" in history.context("connect to the staging database").text


def test_other_prompts_get_nothing(history):
    assert [prompt for prompt in OFF_TOPIC if history.context(prompt).text] == []


def test_the_benchmark_reads_locomos_layout_and_counts_misses(home):
    said = [
        "I adopted a greyhound called Pickle last week.",
        "That is lovely, and my kiln has finally arrived.",
    ]
    turns = [
        {"speaker": name, "dia_id": f"D1:{n}", "text": said[n]}
        for n, name in enumerate(["Ada", "Ben"])
    ]
    questions = [
        {"question": "What is the greyhound called?", "evidence": ["D1:0; D9:9"], "category": 4},
        {"question": "Zebra?", "evidence": ["D1:1"], "category": 4},
        {"question": "Which volcano erupted?", "evidence": ["D1:1"], "category": 5},
    ]
    conversation = {"session_1": turns, "session_1_date_time": "1:56 pm on 8 May, 2023"}
    (home / "set.json").write_text(json.dumps([{"conversation": conversation, "qa": questions}]))
    (home / "prompts.txt").write_text("Who is a famous painter?\nWhat is the greyhound called?\n")
    script = Path(__file__).parents[2] / "benchmarks/recall.py"
    command = [sys.executable, script, "set.json", "--off-topic", "prompts.txt"]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    header, _, baseline, ours = (line.strip("| ").split(" | ") for line in table.split("\n")[:4])
    assert header[0] == "set, 2 questions"
    for row, name, silent in ((baseline, "plain BM25", "0.000"), (ours, "memnotes", "0.500")):
        figures = dict(zip(header, row, strict=True))
        assert (row[0], figures["in 2,000"], figures["silent"]) == (name, "0.500", silent)
