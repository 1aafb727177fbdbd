"""Turns Python values into slot text, and into the JSON from which a binding is made."""

import dataclasses
import json
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any, TypeAlias
from uuid import UUID

Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"

STARS = "***"


def slot_texts(slots: Mapping[str, object]) -> dict[str, str]:
    """Return each value as a card shows it. None is left out."""
    return {name: _text(shown_json(value, name)) for name, value in slots.items() if value is not None}


def shown_json(value: object, name: str) -> Json:
    """Return the value as plain data, with stars for a part whose type says that it is a secret."""
    return _to_json(value, name, reveal=False)


def canonical_json(values: Mapping[str, object]) -> str:
    """Return text that is the same for equal values in any process. It includes their secrets."""
    return _dump({name: _to_json(value, name, reveal=True) for name, value in values.items()}, ascii_only=True)


def _text(value: Json) -> str:
    if isinstance(value, float):  # a number slot takes no exponent
        return format(Decimal(float.__repr__(value)), "f").removesuffix(".0")
    return value if isinstance(value, str) else _dump(value)


def _dump(value: Json, *, ascii_only: bool = False) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=ascii_only)


def _to_json(value: Any, name: str, *, reveal: bool) -> Json:
    def convert(part: object) -> Json:
        return _to_json(part, name, reveal=reveal)

    match value:
        case Enum():
            return convert(value.value)
        case float() | Decimal() if not Decimal(value).is_finite():
            raise ValueError(f"{name!r} is not a finite number")
        case None | bool() | int() | float() | str():
            return value
        case Decimal():
            return format(value, "f")
        case date() | time():
            return value.isoformat()
        case PurePath() | UUID() | timedelta():
            return str(value)
        case bytes() | bytearray():
            return value.hex()
        case list() | tuple():
            return [convert(item) for item in value]
        case set() | frozenset():
            return sorted((convert(item) for item in value), key=_dump)
        case dict() if all(isinstance(key, str) for key in value):
            return {key: convert(item) for key, item in value.items()}
    if dataclasses.is_dataclass(type(value)):
        return {field.name: convert(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if hasattr(type(value), "get_secret_value"):  # pydantic's SecretStr
        return convert(value.get_secret_value()) if reveal else STARS
    if hasattr(type(value), "model_fields"):  # a pydantic model; model_dump could leave fields out
        return convert(dict(value))
    raise TypeError(
        f"{name!r} contains a {type(value).__name__}, which cannot be shown to an approver: "
        "pass plain data with strings as keys, or list the argument in `ignore`"
    )
