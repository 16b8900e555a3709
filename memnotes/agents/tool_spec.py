"""Making a JSON schema from a typed method, and checking a model's arguments against it."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, get_args

from memnotes.errors import InputError
from memnotes.text.safe import one_line, storable

_JSON_TYPES = {str: "string", int: "integer", bool: "boolean"}
# Gemini CLI adds this to every tool, to order its own calls.
_HOSTS_ARGUMENTS = ("wait_for_previous",)
_REQUIRED = inspect.Parameter.empty


class Parameter(NamedTuple):
    """A tool's parameter, read from `Annotated[type, description]`. The type may be a `Literal`."""

    type: type
    description: str
    choices: tuple[str, ...]
    default: Any

    @classmethod
    def of(cls, parameter: inspect.Parameter) -> Parameter:
        kind, description = get_args(parameter.annotation)
        choices = get_args(kind)
        return cls(str if choices else kind, description, choices, parameter.default)

    def schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = {"type": _JSON_TYPES[self.type], "description": self.description}
        if self.choices:
            schema["enum"] = list(self.choices)
        if self.default is not _REQUIRED:
            schema["default"] = self.default
        return schema

    def checked(self, name: str, value: Any) -> Any:
        if self.choices and value not in self.choices:
            raise InputError(f"{name} must be one of {', '.join(self.choices)}")
        if self.type is int and isinstance(value, float) and value.is_integer():
            return int(value)  # Some models write every number with a point.
        if type(value) is not self.type:
            raise InputError(f"{name} must be a JSON {_JSON_TYPES[self.type]}; call again with one")
        return storable(value) if isinstance(value, str) else value


class ToolSpec(NamedTuple):
    name: str
    description: str
    parameters: Mapping[str, Parameter]
    method: Callable[..., str]
    read_only: bool
    destructive: bool

    @classmethod
    def of(cls, method: Callable[..., str], *, read_only: bool, destructive: bool) -> ToolSpec:
        _self, *given = inspect.signature(method).parameters.values()
        parameters = {parameter.name: Parameter.of(parameter) for parameter in given}
        description = " ".join((method.__doc__ or "").split())
        return cls(method.__name__, description, parameters, method, read_only, destructive)

    @property
    def required(self) -> list[str]:
        return [
            name for name, parameter in self.parameters.items() if parameter.default is _REQUIRED
        ]

    def schema(self) -> dict[str, Any]:
        properties = {name: parameter.schema() for name, parameter in self.parameters.items()}
        return {
            "type": "object",
            "properties": properties,
            "required": self.required,
            "additionalProperties": False,
        }

    def check(self, arguments: object) -> dict[str, Any]:
        """Return the arguments for the method, without those that are null. Raises InputError."""
        given = dict(_as_object(arguments))
        for name in _HOSTS_ARGUMENTS:
            given.pop(name, None)
        if unknown := [name for name in given if name not in self.parameters]:
            takes = ", ".join(self.parameters)
            raise InputError(
                f"{self.name} has no argument {one_line(str(unknown[0]), 60)!r}; it takes {takes}"
            )
        given = {name: value for name, value in given.items() if value is not None}
        if missing := [name for name in self.required if name not in given]:
            raise InputError(f"{self.name} needs {' and '.join(missing)}; call again with that")
        return {name: self.parameters[name].checked(name, value) for name, value in given.items()}


def _as_object(arguments: object) -> Mapping[str, Any]:
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments.strip() or "{}")
        except (ValueError, RecursionError):
            raise InputError(
                "the arguments are not valid JSON; call again with one JSON object"
            ) from None
    if arguments is not None and not isinstance(arguments, Mapping):
        raise InputError("the arguments must be one JSON object; call again with one")
    return arguments or {}
