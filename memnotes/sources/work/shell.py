"""Decides what is kept of a shell command: its text, its failure and its commits."""

from __future__ import annotations

import re

from memnotes.model import Action
from memnotes.vault import actions

CUT = "[…]"

_COMMAND_CHARS = 1000
_ARGUMENT_CHARS = 300
_EXCERPT_LINES = 6
_EXCERPT_LINE_CHARS = 240
# Only the two ends of an output are searched, so that a huge log is no slower than a small one.
_OUTPUT_END_CHARS = 20_000

_HEREDOC = re.compile(r"""(?<!<)<<-?[ \t]*\\?(['"]?)([A-Za-z_][\w-]*+)\1(?!\s*\)\))""")
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\]+""", re.DOTALL)
_WRITES_TEXT = re.compile(
    r"""\b(echo|printf)(?:[ \t]+(?:'[^']*'|"(?:[^"\\]|\\.)*"|[^\s'"|;&<>]+)++)++"""
    r"""(?=[ \t]*(?:>>?[ \t]*(?!/dev/)[^\s&>]|\|[ \t]*(?:sudo )?tee\b))""",
    re.DOTALL,
)
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")

# A pipeline has the status of its last program, so these hide the status of the one before them.
_HIDES_STATUS = re.compile(r"\|&?\s*(?:tail|head|tee|grep|cat)\b|\|\|\s*(?:true|echo)\b")
# What these print is the text of some file or log, and may be about anybody's failure.
_SHOWS_TEXT = re.compile(
    r"(?:^|[;&(\n])\s*(?:sudo )?(?:cat|head|tail|less|sed|awk|jq|e?grep|rg|ag|find|ls|diff|curl|gh"
    r"|journalctl|git (?:-C \S+ )?(?:log|show|diff|grep|blame|cat-file)|\S+ (?:\S+ )?logs?)\b"
)
_PRINTS_A_FILE = re.compile(
    r"(?:^|[;&(\n])\s*(?:sudo )?(?:cat (?![<>])|sed -n|(?:head|tail|nl|e?grep|rg|diff|git show) )"
)
_DIFF = re.compile(r"^(?:diff -.*\n(?:index .*\n)?)?--- .*\n\+\+\+ .*\n@@.*(?:\n[-+ @\\].*)*", re.M)
# The ways in which compilers, test runners and shells announce that they failed.
_VERDICT = re.compile(
    r"""^(?:---\ )?FAIL(?:ED)?\b | ^(?:\[[^\]]+\]\ )?ERROR\b | ^(?i:error|fatal|panic)(?:\[\w+\])?:
    | ^Traceback\ \( | ^npm\ (?:ERR!|error) | ^make(?:\[\d+\])?:\ \*\*\* | \b[1-9]\d*\ failed\b
    | ^\S+\.\w+:\d+:\d+:\ (?!warning|note) | ^\S+:\ (?:fatal\ )?error\b | command\ not\ found
    | ^BUILD\ FAIL""",
    re.VERBOSE,
)
_COMPLAINT = re.compile(
    r"(?i)(?:error|exception)\b|\b(?:fail(?:ed|ure|s)?|fatal|panic|conflict|cannot|can't|could not"
    r"|unable|denied|refused|invalid|unknown|undefined|(?:un)?expected|missing|not found|no such"
    r"|timed out)\b|^E  |[✗✘✕×]"
)
_PROGRAM_SPEAKS = re.compile(r"(?:\(eval\):\d+|[\w./-]+(?::\d+)*): ")
_NAMES_A_LINE = re.compile(r"\S+\.\w+:\d+")
_ROUTINE = re.compile(r"(?:Exit code \d+$|hint:|=== [A-Z]+ |--- (?:PASS|SKIP)|ok\s|Traceback \()")

_COMMITS = re.compile(r"\bgit\b[^\n;&|]{0,200}?\s(?:commit|cherry-pick|revert)(?![\w-])")
_COMMIT_LINE = re.compile(r"^\[[^\]\n]+ ([0-9a-f]{7,40})\] (.+)", re.MULTILINE)
_OPENS_REQUEST = re.compile(r"\b(?:gh pr|glab mr) create\b")
_REQUEST_ADDRESS = re.compile(r"https?://\S+/(?:pull|merge_requests)/\d+")
_OPTION_VALUE = r"""[ =]?(?:"\$\(cat <<\S+\n(.+)|"((?:[^"\\\n]|\\.)+)|'([^'\n]+)|([^\s'"]+))"""
_COMMIT_MESSAGE = re.compile(r"\s(?:-[a-z]*m|--message)" + _OPTION_VALUE)
_REQUEST_TITLE = re.compile(r"\s(?:-t|--title)" + _OPTION_VALUE)


def command_actions(command: str, description: str, output: str, *, failed: bool) -> list[Action]:
    """Describe a finished command, followed by the commits and the pull request that it made."""
    text = without_contents(command)
    if not text:
        return []
    if failed or _failed_unseen(text, output):
        error = excerpt(output, has_file_text=bool(_PRINTS_A_FILE.search(text)))
        ran = Action(actions.FAILED_COMMAND, text, description, error)
    else:
        ran = Action(actions.COMMAND, text, description)
    succeeded = ran.kind == actions.COMMAND
    return [ran, *_commits(command, output, succeeded), *_pull_requests(command, output, succeeded)]


def without_contents(command: str) -> str:
    """Cut out here-documents, text that is written to a file, and very long arguments."""
    command = _without_heredocs(command.strip())
    command = shortened(command, 20 * _COMMAND_CHARS)
    command = _WRITES_TEXT.sub(rf"\1 {CUT}", command)
    command = _QUOTED.sub(lambda argument: _short_argument(argument[0]), command)
    return shortened(command, _COMMAND_CHARS)


def shortened(text: str, limit: int) -> str:
    """Cut a text between words, because half of a secret would not be recognised as one."""
    if len(text) <= limit:
        return text
    end = max(text.rfind(" ", 0, limit), text.rfind("\n", 0, limit), 0)
    return f"{text[:end]} {CUT}".lstrip()


def excerpt(output: str, *, has_file_text: bool = False) -> str:
    """Choose the few lines that say what went wrong, or else the last ones.

    Where a file was printed too, only what is plainly a program's complaint may be chosen.
    """
    lines = [line for line in _lines(output) if not _ROUTINE.match(line)]
    if has_file_text:
        lines = list(filter(_is_from_a_program, lines))
    telling = [line for line in lines if _COMPLAINT.search(line) or _VERDICT.search(line)]
    located = [line for line in lines if _NAMES_A_LINE.match(line)]
    wanted = {line for line in telling if " " in line}
    # A failed check may only name its line, but so does each line of a test's log.
    for line in reversed(located):
        if len(wanted) < _EXCERPT_LINES:
            wanted.add(line)
    chosen = [line for line in lines if line in wanted] or lines[-3:]
    if len(chosen) > _EXCERPT_LINES:
        # Compilers put the cause first, and interpreters put it last.
        chosen = chosen[: _EXCERPT_LINES - 2] + chosen[-2:]
    return "\n".join(shortened(line, _EXCERPT_LINE_CHARS) for line in chosen)


def _is_from_a_program(line: str) -> bool:
    return bool(_VERDICT.search(line) or (_PROGRAM_SPEAKS.match(line) and _COMPLAINT.search(line)))


def _lines(output: str) -> list[str]:
    """List the distinct lines of an output, without colours and diffs."""
    if len(output) > 2 * _OUTPUT_END_CHARS:
        start = output[:_OUTPUT_END_CHARS].rpartition("\n")[0]
        end = output[-_OUTPUT_END_CHARS:].partition("\n")[2]
        output = f"{start}\n{end}"
    lines = map(str.strip, _DIFF.sub("", _TERMINAL_CODE.sub("", output)).splitlines())
    return list(dict.fromkeys(filter(None, lines)))


def _failed_unseen(command: str, output: str) -> bool:
    """Tell whether a command such as `make | tail` failed, though its status was 0."""
    if not _HIDES_STATUS.search(command) or _SHOWS_TEXT.search(command):
        return False
    return any(_VERDICT.search(line) for line in _lines(output))


def _without_heredocs(command: str) -> str:
    if "<<" not in command:
        return command
    kept = []
    closer = None
    for line in command.split("\n"):
        if closer is None:
            kept.append(line)
            if opening := _HEREDOC.search(line):
                closer = opening[2]
                kept.append(CUT)
        elif line.strip().rstrip(")\"'") == closer:
            kept.append(line)
            closer = None
    return "\n".join(kept)


def _short_argument(argument: str) -> str:
    if len(argument) <= _ARGUMENT_CHARS:
        return argument
    quote = argument[0] if argument[0] in "'\"" else ""
    return f"{quote}{CUT}{quote}"


def _commits(command: str, output: str, succeeded: bool) -> list[Action]:
    """List the commits that a command made. After `git commit -q`, only the subject is known."""
    committing = _COMMITS.search(command)
    if not committing or not _COMMITS.search(_without_heredocs(command)):
        return []
    texts = [f"{commit} {subject}" for commit, subject in _COMMIT_LINE.findall(output)]
    if not texts and succeeded and "nothing to commit" not in output:
        texts = [_option(_COMMIT_MESSAGE, command[committing.end() :])]
    return [Action(actions.COMMIT, shortened(text, _ARGUMENT_CHARS)) for text in texts if text]


def _pull_requests(command: str, output: str, succeeded: bool) -> list[Action]:
    opening = _OPENS_REQUEST.search(command)
    if not (opening and succeeded and _OPENS_REQUEST.search(_without_heredocs(command))):
        return []
    addresses = _REQUEST_ADDRESS.findall(output)
    title = _option(_REQUEST_TITLE, command[opening.end() :])
    text = " ".join([*addresses[-1:], title]).strip()
    return [Action(actions.PULL_REQUEST, shortened(text, _ARGUMENT_CHARS))] if text else []


def _option(pattern: re.Pattern[str], arguments: str) -> str:
    """Find the first line of an option's value."""
    found = pattern.search(arguments)
    return "".join(found.groups("")).strip() if found else ""
