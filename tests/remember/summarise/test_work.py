import pytest
from sources.sessions import Session

PLAN = (
    "Implement the following plan:\n\n# Plan: Cache the tax lookup\n\nIt is called for each line."
)


def note_of(memory, session):
    memory.ingest(session.text())
    (note,) = memory.notes(type="session")
    return note


def sections_of(note):
    parts = [part.strip().split("\n- ") for part in note.text.split("## ")[1:]]
    return {name: items for name, *items in parts}


def test_a_note_has_what_it_takes_to_resume(memory):
    session = Session("a1b2")
    session.branch = "fix/rounding"
    session.ask("Can you find out why the cart total is a cent off?")
    session.reply("Now let me read the cart module:").run("cat cart.py").edit("shop/cart.py")
    session.run("make test").edit("shop/tax.py").run("make test | tail -5")
    session.run("make lint", "Exit code 2\ncart.py:4: unused import", error=True)
    session.reply(
        "The root cause is that `line_total` rounds each line. Let me fix that.\n\n"
        "I first tried `Decimal.quantize` on each line, but that did not help.\n\n"
        "We decided to round once, in `Cart.total`, as the tax office does.\n\n"
        "Removed:\n- the helper `round_line`, which nothing calls now\n\n"
        "Refunds still need the same change in `refund_total`."
    )
    note = note_of(memory, session)
    assert note.title == "Find out why the cart total is a cent off"
    assert sections_of(note) == {
        "Goal": ["Can you find out why the cart total is a cent off?"],
        "Cause": ["The root cause is that `line_total` rounds each line."],
        "Done": ["Removed: the helper `round_line`, which nothing calls now"],
        "Decided": ["We decided to round once, in `Cart.total`, as the tax office does."],
        "Tried and dropped": [
            "I first tried `Decimal.quantize` on each line, but that did not help."
        ],
        "Open": [
            "`make lint` still fails: cart.py:4: unused import",
            "Refunds still need the same change in `refund_total`.",
        ],
        "Files": ["`shop/`: cart.py, tax.py"],
        "Commands": ["`make test`"],
        "Resume": ["On branch `fix/rounding`. `claude --resume a1b2`"],
    }


@pytest.mark.parametrize(
    ("requests", "title"),
    [
        ([PLAN], "Cache the tax lookup"),
        (["hi", "please speed up the tax lookup"], "Speed up the tax lookup"),
        (["the tax lookup is slow, can you check?"], "The tax lookup is slow"),
        (["Die Steuerabfrage ist zu langsam."], "Die Steuerabfrage ist zu langsam"),
    ],
)
def test_the_title_names_the_work(memory, requests, title):
    session = Session()
    for request in requests:
        session.ask(request).edit("tax.py").reply("The tax lookup is cached now.")
    assert note_of(memory, session).title == title


def test_a_long_session_gets_a_short_note(memory):
    session = Session()
    for number in range(60):
        session.ask(f"Rename the field number {number}.").edit(f"models/model_{number}.py")
        session.reply(f"I renamed `field_{number}` to `column_{number}` in each of its callers.")
    assert len(note_of(memory, session).text) < 3000


@pytest.mark.parametrize("edit", [None, "title", "body"])
def test_a_session_that_goes_on_renews_only_what_nobody_edited(memory, edit):
    session = Session().ask("Look at the tax lookup.").run("make bench").reply("It is slow.")
    file = memory.path / note_of(memory, session).path
    text = file.read_text(encoding="utf-8")
    if edit == "title":
        text = text.replace("title: Look at the tax lookup", "title: Taxes")
    elif edit == "body":
        text += "\nMy own remark.\n"
    file.write_text(text, encoding="utf-8")

    note = note_of(memory, session.ask(PLAN).edit("tax.py").reply("It is cached now."))
    titles = {None: "Cache the tax lookup", "title": "Taxes", "body": "Look at the tax lookup"}
    assert note.title == titles[edit]
    assert ("tax.py" in note.text) == (edit != "body")
    assert ("My own remark." in note.text) == (edit == "body")
