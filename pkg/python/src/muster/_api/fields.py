"""Turns the arguments of `add` and `send` into requests."""

from typing import cast

from muster import wire
from muster._clock import millis
from muster._text import given, name_of

_NAMES = {"queue": "queue", "assignee": "agent"}


def item_fields(title: str, options: wire.ItemOptions) -> dict[str, object]:
    fields: dict[str, object] = {"title": title}
    for name, value in given(**options).items():
        if f"{name}_ms" in wire.AdminWorkAddRequest.__annotations__:
            fields[f"{name}_ms"] = millis(name, cast("float", value))
        elif name in _NAMES:
            fields[name] = name_of(_NAMES[name], cast("str", value))
        else:
            fields[name] = value
    return fields


def message_fields(to: str, text: str, *, fyi: bool, deadline: float | None) -> dict[str, object]:
    return given(to=name_of("agent", to), text=text, fyi=fyi or None, deadline_ms=millis("deadline", deadline))
