"""Checks on what goes into a path or a body."""

import json
import re
from collections.abc import Iterable, Mapping

from muster import wire
from muster._errors import Invalid, TooLarge


def name_of(what: str, name: str) -> str:
    """Return the name of an agent or a queue in lower case, or refuse it."""
    lowered = name.lower() if name.isascii() else name  # Unicode would lower the Kelvin sign to "k".
    if not re.fullmatch(wire.NAME_PATTERN, lowered):
        raise Invalid(
            f"{what} name {name[:100]!r} must be 1-{wire.MAX_NAME_BYTES} of a-z 0-9 _ -, "
            "starting with a letter or digit"
        )
    return lowered


def resource_set(resources: str | Iterable[str]) -> frozenset[str]:
    """Return each path in its one spelling, so that overlaps show. The mesh refuses any that is malformed."""
    paths = [resources] if isinstance(resources, str) else resources
    return frozenset("/".join(part for part in path.split("/") if part not in {"", "."}) for path in paths)


def given(**fields: object) -> dict[str, object]:
    """Return the fields that are not None."""
    return {name: value for name, value in fields.items() if value is not None}


def encode(request: Mapping[str, object]) -> bytes:
    try:
        body = json.dumps(request, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()
    except UnicodeEncodeError:
        raise Invalid("the request has text with a lone surrogate, which is not valid UTF-8") from None
    except (TypeError, ValueError, RecursionError) as error:
        raise Invalid(f"the request cannot be written as JSON: {error}") from None
    if len(body) > wire.MAX_BODY_BYTES:
        raise TooLarge(f"the request is {len(body)} bytes; the limit is {wire.MAX_BODY_BYTES}")
    return body


def cut(value: object, most: int) -> str:
    """Return as much of a text as takes `most` bytes in JSON, for what must be recorded whatever it holds."""
    text = re.sub("[\ud800-\udfff]", "\ufffd", str(value)[: most + 1])
    if _size(text) <= most:
        return text
    room = most - _size("…")
    for end, character in enumerate(text):
        room -= _size(character)
        if room < 0:
            return text[:end] + "…"
    return text


def _size(text: str) -> int:
    return len(json.dumps(text, ensure_ascii=False).encode()) - len('""')
