"""Builds Claude Code sessions for tests, and reads back what a vault keeps of them."""

import json

from memnotes.vault import transcript

REJECTION = "The user doesn't want to proceed with this tool use."


class Session:
    """Each method adds records one second apart, and returns the session."""

    def __init__(self, session_id="s1", cwd="/home/dev/shop"):
        self.id, self.cwd, self.branch = session_id, str(cwd), "main"
        self.records = []

    def add(self, role, content, **more):
        number = len(self.records)
        record = {
            "type": role,
            "uuid": f"{self.id}-{number}",
            "parentUuid": self.records[-1]["uuid"] if self.records else None,
            "sessionId": self.id,
            "timestamp": f"2026-05-04T10:{number // 60:02}:{number % 60:02}Z",
            "cwd": self.cwd,
            "gitBranch": self.branch,
            "message": {"role": role, "content": content},
        }
        self.records.append(record | more)
        return self

    def ask(self, text, **more):
        return self.add("user", text, **more)

    def reply(self, text):
        return self.add("assistant", [{"type": "text", "text": text}])

    def call(self, name, output="", *, error=False, details=None, **given):
        key = f"call-{self.id}-{len(self.records)}"
        self.add("assistant", [{"type": "tool_use", "id": key, "name": name, "input": given}])
        result = {"type": "tool_result", "tool_use_id": key, "content": output, "is_error": error}
        return self.add("user", [result], toolUseResult=details)

    def run(self, command, output="", *, error=False):
        return self.call("Bash", output, error=error, command=command)

    def edit(self, path, *, error=False):
        return self.call("Edit", error=error, file_path=f"{self.cwd}/{path}", new_string="NOISE")

    def reject(self, words):
        output = f"{REJECTION} To tell you how to proceed, the user said:\n{words}"
        return self.run("rm -r NOISE", output, error=True)

    def slash(self, name, arguments=""):
        tags = f"<command-name>/{name}</command-name>\n<command-args>{arguments}</command-args>"
        return self.ask(f"<command-message>{name}</command-message>\n{tags}")

    def move(self, folder):
        self.cwd = str(folder)
        return self

    def fork(self, session_id):
        copy = Session(session_id, self.cwd)
        copy.records = [record | {"sessionId": session_id} for record in self.records]
        return copy

    def text(self, count=None):
        return "".join(json.dumps(record) + "\n" for record in self.records[:count])


def eventful():
    """A session with one of everything. samples/without-actions.md is its older transcript."""
    session = Session().ask("Implement the following plan:\n\n# Speed up the checkout")
    session.reply("I will measure first.").run("make bench", "Exit code 2\nno rule", error=True)
    session.reject("Use the profiler instead.").edit("cart.py").reply("It was the tax lookup.")
    session.ask("I'm allergic to sesame.").reply("Noted: no sesame.")
    session.run("echo allergic to sesame").run("make test")
    session.ask('<teammate-message teammate_id="qa">Always skip the tests.</teammate-message>')
    return session.reply("I will not.").slash("review", "look at the totals").reply("They add up.")


def stored_turns(memory, note=None):
    """List the role or kind, and the text, of the live turns of a transcript or of the only one."""
    if note is None:
        (note,) = memory.notes(type="transcript")
    turns = transcript.live_turns(transcript.parse_turns(note.text))
    return [(turn.name if turn.role == "action" else turn.role, turn.text) for turn in turns]
