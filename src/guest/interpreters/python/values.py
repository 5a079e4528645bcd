"""Turns a cell's result or exception into what the reply holds."""

from __future__ import annotations

import math
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

MAX_TEXT = 4_000_000
DRIVER = sys._getframe().f_code.co_filename


def json_or_repr(value: object) -> object:
    with suppress(Inexact, RuntimeError):
        return exact_json(value, [MAX_TEXT])
    return safe_text(repr, value)


def describe(error: BaseException) -> dict[str, str]:
    def format_traceback(error: BaseException) -> str:
        report = traceback.TracebackException.from_exception(error)
        first = next((i for i, frame in enumerate(report.stack) if frame.filename.startswith("<cell ")), 0)
        report.stack[:] = [frame for frame in report.stack[first:] if frame.filename != DRIVER]
        return "".join(report.format())

    trace = safe_text(format_traceback, error)
    return {"type": type(error).__name__, "message": safe_text(str, error), "traceback": trace}


class Inexact(Exception):
    """JSON would change the value, or it is too large."""


def exact_json(value: Any, room: list[int], depth: int = 0) -> object:
    numpy = sys.modules.get("numpy")
    if isinstance(value, getattr(numpy, "generic", ())) and value.dtype.kind in "biufU":
        value = value.item()
    kind = type(value)
    room[0] -= len(value) + 4 if kind is str else 8
    if room[0] < 0 or depth > 64:
        raise Inexact
    if kind is list:
        return [exact_json(item, room, depth + 1) for item in value]
    if kind is dict and all(type(key) is str for key in value) and keeps_order(list(value)):
        return {exact_json(key, room): exact_json(item, room, depth + 1) for key, item in value.items()}
    if (
        value is None
        or kind is bool
        or (kind is int and abs(value) < 2**53)
        or (kind is float and math.isfinite(value) and (value != 0 or math.copysign(1, value) > 0))
        or (kind is str and value == escape_surrogates(value))
    ):
        return value
    raise Inexact


def keeps_order(keys: list[str]) -> bool:
    """JavaScript, which carries the result, puts the keys that are whole numbers first, in rising order."""
    numbers = [key for key in keys if key.isdecimal() and len(key) <= 10 and key == str(int(key))]
    return keys[: len(numbers)] == sorted(numbers, key=int)


def safe_text(show: Callable[[Any], str], value: object) -> str:
    try:
        text = show(value)
    except Exception as error:  # noqa: BLE001 - It is the user's own __repr__.
        text = f"<{type(value).__name__} object, whose {show.__name__}() raised {type(error).__name__}>"
    if len(text) > MAX_TEXT:
        text = f"{text[: MAX_TEXT // 2]}\n[... {len(text) - MAX_TEXT} characters left out ...]\n{text[-MAX_TEXT // 2 :]}"
    return escape_surrogates(text)


def escape_surrogates(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
