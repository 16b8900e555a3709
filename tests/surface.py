"""Every public name, argument, command, flag and JSON key, one a line. Run it to add the new ones to the record."""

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
from memnotes import errors

RECORD = Path(__file__).parent / "released/surface.txt"
JSON_COMMANDS = [
    ["add", "I live in Lisbon."],
    ["ingest", "chat.json", "side"],
    ["context", "oboe"],
    ["search", "oboe"],
    ["list"],
    ["show", "live-in-lisbon"],
    ["history", "live-in-lisbon"],
    ["stats"],
    ["consolidate"],
    ["thread", "list"],
    ["config"],
    ["status"],
    ["sync"],
    ["doctor"],
]


def callable_lines(name, function):
    """A line for each way to pass each argument. What is required is one line, so that adding to it shows."""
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
    for name in memnotes.__all__:
        value = getattr(memnotes, name)
        yield name
        if inspect.isfunction(value) or name in ("Memory", "Toolbox", "Settings"):
            yield from callable_lines(name, value)
        fields = (
            [field.name for field in dataclasses.fields(value)]
            if dataclasses.is_dataclass(value)
            else []
        )
        for member in {*fields, *vars(value)} if inspect.isclass(value) else ():
            if not member.startswith("_"):
                yield f"{name}.{member}"
                if inspect.isroutine(method := getattr(value, member, None)):
                    yield from callable_lines(f"{name}.{member}", method)


def command_lines():
    for context in commands():
        yield context.command_path
        for parameter in context.command.params:
            for flag in (
                parameter.opts if isinstance(parameter, click.Option) else [parameter.name.upper()]
            ):
                yield f"{context.command_path} {flag}"
                yield from (
                    f"{context.command_path} {flag} {choice}"
                    for choice in getattr(parameter.type, "choices", ())
                )


def key_paths(value, prefix):
    if isinstance(value, dict) and not prefix.endswith(("by_month", "by_type")):
        for key, inner in value.items():
            yield f"{prefix}.{key}"
            yield from key_paths(inner, f"{prefix}.{key}")
    for inner in value if isinstance(value, list) else ():
        yield from key_paths(inner, f"{prefix}[]")


def json_lines():
    """In an empty home that is also the working folder."""
    memory = memnotes.Memory.init("vault", git=True)
    Path("chat.json").write_text(json.dumps(chat("I play the oboe.", "Nice.")))
    Path("side").mkdir()
    Path("side/image.png").write_bytes(b"\x89PNG\0")
    memory.add("The ferry was late.", type="episode", date="2015-01-01")
    memory.thread("t").append("Hello")
    for arguments in JSON_COMMANDS:
        name = " ".join(arguments[: 2 if arguments[0] == "thread" else 1])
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
