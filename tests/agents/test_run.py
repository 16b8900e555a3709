import subprocess
import sys

from support import MEMNOTES, cli

PYTHON = [sys.executable, "-c"]


def test_the_command_gets_context_and_question_and_the_block_is_not_recorded(memory):
    memory.add("The boiler code is 4711.")
    question = "I live in Lisbon. What is the boiler code?"
    expected = memory.context(question).with_prompt(question)
    echo = "import os, sys; print(sys.stdin.read() + 'Off: ' + os.environ['MEMNOTES_OFF'])"
    assert cli("run", question, "--", *PYTHON, echo).stdout == f"{expected}\nOff: 1\n"
    assert "4711" in expected
    (transcript,) = memory.notes(type="transcript")
    assert (
        question in transcript.text
        and "Off: 1" in transcript.text
        and "4711" not in transcript.text
    )
    assert "I live in Lisbon." in [note.text for note in memory.notes(type="fact")]


def test_a_failure_is_passed_on_and_not_recorded(memory):
    done = cli(
        "run", "Hello?", "--", *PYTHON, "import os; os.write(2, b'no key'); os._exit(7)", status=7
    )
    assert done.stderr == "no key"
    assert (
        "cannot run no-such-model" in cli("run", "Hello?", "--", "no-such-model", status=1).stderr
    )
    assert memory.notes() == []


def test_the_reply_streams(memory, home):
    """The command ends only once the test has seen its first line."""
    waits = """import os, time
print('first', flush=True)
while not os.path.exists('seen'): time.sleep(0.01)"""
    with subprocess.Popen(
        [*MEMNOTES, "run", "--no-save", "Hi", "--", *PYTHON, waits], stdout=subprocess.PIPE
    ) as run:
        assert run.stdout.readline().strip() == b"first"
        (home / "seen").touch()
    assert (run.returncode, memory.notes()) == (0, [])


def test_big_input_and_output_do_not_deadlock(memory):
    talks_first = "import sys; print('x' * 300_000, flush=True); print(len(sys.stdin.read()))"
    done = cli("run", "--no-save", "-", "--", *PYTHON, talks_first, input="why " * 100_000)
    assert done.stdout.split() == ["x" * 300_000, "400001"]
    assert (
        cli("run", "--no-save", "-", "--", *PYTHON, "print('deaf')", input="why " * 100_000).stdout
        == "deaf\n"
    )
