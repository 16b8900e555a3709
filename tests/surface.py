"""This lists every public name, argument, command, flag and JSON key, one a line.

Run it to add the new ones to the record.
"""

import dataclasses
import inspect
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click
from reference import commands
from support import chat, cli

import memnotes
from memnotes import errors, langgraph

RECORD = Path(__file__).parent / "released/surface.txt"
CONSTRUCTED_BY_USERS = ("Memory", "Toolbox", "Settings", "langgraph.VaultStore")
JSON_COMMANDS = [
    ["add", "I live in Lisbon."],
    ["ingest", "chat.json", "side"],
    ["context", "oboe"],
    ["search", "oboe"],
    ["list"],
    ["show", "live-in-lisbon"],
    ["history", "live-in-lisbon"],
    ["profile"],
    ["timeline"],
    ["stats"],
    ["consolidate"],
    ["thread", "list"],
    ["config"],
    ["status"],
    ["sync"],
    ["doctor"],
]


def callable_lines(name, function):
    """Give a line for each way to pass each argument, and for each count that is enough."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    required = [
        p.name for p in parameters if p.default is p.empty and p.kind is not p.VAR_POSITIONAL
    ]
    for count in range(len(required), len(parameters) + 1):
        yield f"{name} needs no more than {count} arguments"
    for position, parameter in enumerate(parameters):
        if parameter.kind is not parameter.KEYWORD_ONLY:
            yield f"{name} takes {parameter.name} at {position}"
        if parameter.kind is not parameter.VAR_POSITIONAL:
            yield f"{name} takes {parameter.name}="


def python_lines():
    for name, kind in vars(errors).items():
        if inspect.isclass(kind):
            yield from (f"errors.{name} is {base.__name__}" for base in kind.__mro__[:-2])
    public = {name: getattr(memnotes, name) for name in memnotes.__all__}
    public |= {f"langgraph.{name}": getattr(langgraph, name) for name in langgraph.__all__}
    for name, value in public.items():
        yield name
        if inspect.isfunction(value) or name in CONSTRUCTED_BY_USERS:
            yield from callable_lines(name, value)
        if inspect.isclass(value):
            yield from member_lines(name, value)


def member_lines(name, kind):
    members = set(vars(kind))
    if dataclasses.is_dataclass(kind):
        members |= {field.name for field in dataclasses.fields(kind)}
    for member in members:
        if not member.startswith("_"):
            yield f"{name}.{member}"
            if inspect.isroutine(method := getattr(kind, member, None)):
                yield from callable_lines(f"{name}.{member}", method)


def command_lines():
    for context in commands():
        yield context.command_path
        for parameter in context.command.params:
            is_option = isinstance(parameter, click.Option)
            flags = parameter.opts if is_option else [parameter.name.upper()]
            for flag in flags:
                yield f"{context.command_path} {flag}"
                for choice in getattr(parameter.type, "choices", ()):
                    yield f"{context.command_path} {flag} {choice}"


def key_paths(value, prefix):
    if isinstance(value, dict) and not prefix.endswith(("by_month", "by_type")):
        for key, inner in value.items():
            yield f"{prefix}.{key}"
            yield from key_paths(inner, f"{prefix}.{key}")
    if isinstance(value, list):
        for inner in value:
            yield from key_paths(inner, f"{prefix}[]")


def json_lines():
    """Give the JSON keys and tool arguments. The working folder must be an empty home."""
    memory = memnotes.Memory.init("vault", git=True)
    Path("chat.json").write_text(json.dumps(chat("I play the oboe.", "Nice.")))
    Path("side").mkdir()
    Path("side/image.png").write_bytes(b"\x89PNG\0")
    memory.add("The ferry was late.", type="episode", date="2015-01-01")
    memory.thread("t").append("Hello")
    for arguments in JSON_COMMANDS:
        name = " ".join(arguments) if arguments[0] == "thread" else arguments[0]
        yield from key_paths(json.loads(cli(*arguments, "--json").stdout), f"{name} --json ")
    for tool in memnotes.Toolbox(memory).schemas("anthropic"):
        yield from (
            f"tool {tool['name']} {argument}"
            for argument in ["exists", *tool["input_schema"]["properties"]]
        )


def surface():
    return {*python_lines(), *command_lines(), *json_lines()}


if __name__ == "__main__":
    if "--isolated" in sys.argv:
        recorded = set(RECORD.read_text().splitlines()) if RECORD.exists() else set()
        RECORD.write_text("".join(f"{line}\n" for line in sorted(recorded | surface())))
    else:
        with tempfile.TemporaryDirectory() as home:
            own = {"PATH": os.environ["PATH"], "HOME": home}
            subprocess.run(
                [sys.executable, os.path.abspath(__file__), "--isolated"],
                cwd=home,
                env=own,
                check=True,
            )
