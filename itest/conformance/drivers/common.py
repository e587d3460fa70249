"""What the two Python drivers share. The Go package conformance describes their protocol."""

import os
import sys
import traceback
from pathlib import Path
from typing import NoReturn

import muster

NAME = sys.argv[1]
STEP_SECONDS = 0.1
_JOURNAL = Path(sys.argv[2])


def say(*words: object) -> None:
    """Append a line to the journal, in one write."""
    with _JOURNAL.open("ab", buffering=0) as journal:
        journal.write(" ".join(map(str, (NAME, *words))).encode() + b"\n")


def read_back(key: str) -> str | None:
    """Return an effect's receipt, if any driver has taken its action."""
    return key if f" acted {key}\n" in _JOURNAL.read_text() else None


def word_for(error: BaseException | None) -> str:
    """Return the protocol's word for an error, and end the driver if there is none."""
    if isinstance(error, muster.Lost):
        return "not_live" if error.why == "session_ended" else error.why
    if isinstance(error, muster.MusterError):
        return error.code
    return _crash(error)


def _crash(error: BaseException | None) -> NoReturn:
    traceback.print_exception(error or AssertionError("it was stopped with no cause"))
    os._exit(1)
