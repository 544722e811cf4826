"""Python's richer objects as the library's few types. writer.c takes the plain ones itself."""

import base64
import dataclasses
import datetime
import decimal
import enum
import json
import math
import numbers
import os
import uuid
from collections.abc import Mapping, Set
from typing import Any

from tailrace._library import lib

EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)
MICROSECOND = datetime.timedelta(microseconds=1)
INT64 = range(-(2**63), 2**63)
PLAIN_TYPES = {
    type(None): lib.TAILRACE_NULL,
    bool: lib.TAILRACE_BOOLEAN,
    int: lib.TAILRACE_INTEGER,
    float: lib.TAILRACE_FLOAT,
    str: lib.TAILRACE_TEXT,
    bytes: lib.TAILRACE_BINARY,
}
# What the json module writes as we would. It has no way to write a Decimal's digits, or a named tuple's names.
JSON_SCALARS = frozenset({type(None), bool, int, str})

encode_plain_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def members(value: Any) -> dict[Any, Any] | None:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "_asdict"):  # A named tuple, or Beam's Row.
        return dict(value._asdict())
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None


def as_dict(record: object) -> dict[str, Any]:
    fields = members(record)
    if fields is None:
        raise TypeError(
            f"a record is a dict, a named tuple, a dataclass or a line of text, not {type(record).__name__}; "
            "write {'value': it}"
        )
    return fields


def simplify(value: Any) -> Any:
    """The value as one of Python's built-in types, or as a finite Decimal."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, enum.Enum):
        return simplify(value.value)
    if isinstance(value, decimal.Decimal):
        return value if value.is_finite() else float(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, str | uuid.UUID | os.PathLike):
        return str(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if isinstance(value, numbers.Integral | float):
        return float(value) if isinstance(value, float) else int(value)
    if (fields := members(value)) is not None:
        return fields
    if isinstance(value, list | tuple | Set):
        return list(value)
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars.
        return simplify(value.tolist())
    if hasattr(value, "to_rfc3339"):  # Beam's Timestamp.
        return value.to_rfc3339()
    raise TypeError(f"a field cannot hold a {type(value).__name__}; convert it to text, a number, a list or a dict")


def as_name(key: object) -> str:
    text = as_json(key)
    return text if text.startswith('"') else encode_plain_json(text)


def is_plain_json(value: object) -> bool:
    if type(value) is dict:
        return all(type(key) is str and is_plain_json(item) for key, item in value.items())
    if type(value) is list:
        return all(map(is_plain_json, value))
    return type(value) in JSON_SCALARS or (type(value) is float and math.isfinite(value))


def as_json(value: object) -> str:
    if is_plain_json(value):
        return encode_plain_json(value)
    value = simplify(value)
    if isinstance(value, dict):
        return "{" + ",".join(f"{as_name(key)}:{as_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(as_json, value)) + "]"
    if isinstance(value, bytes):
        return f'"{base64.b64encode(value).decode()}"'
    if isinstance(value, float) and not math.isfinite(value):
        return f'"{json.dumps(value)}"'
    return str(value) if isinstance(value, decimal.Decimal) else encode_plain_json(value)


def as_field(value: object) -> tuple[int, object]:
    if isinstance(value, datetime.datetime) and value.utcoffset() is not None:
        nanoseconds = (value - EPOCH) // MICROSECOND * 1000 + getattr(value, "nanosecond", 0)
        if nanoseconds in INT64:
            return lib.TAILRACE_TIME, nanoseconds
    if type(value) not in (list, dict):
        value = simplify(value)
    kind = PLAIN_TYPES.get(type(value))
    if kind is not None and (type(value) is not int or value in INT64):
        return kind, value
    return lib.TAILRACE_JSON, as_json(value)
