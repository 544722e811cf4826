"""Seeded schemas, and records of them: each as it is spelled in JSON, and as a Parquet reader must give it back."""

import base64
import datetime
import decimal
import math
import random
import struct
from collections.abc import Callable
from dataclasses import dataclass

from support.parquet_file import Time
from support.records import awkward_text


@dataclass
class Kind:
    name: str  # As --schema spells it.
    make: Callable  # Yields (spelled, meant).


def same(value):
    return value, value


def integers(rng, bits, signed):
    least, greatest = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else (0, 2**bits - 1)
    span = 2 ** rng.randrange(1, bits + 1)
    start = rng.choice([least, max(least, -span // 2), greatest - span + 1, (least + greatest) // 2 - span // 2 + 1])
    return Kind(f"{'' if signed else 'u'}int{bits}", lambda: same(start + rng.randrange(span)))


def floats(rng, bits):
    specials = rng.choice([[], [0.0, -0.0], ["Infinity", "-Infinity"], ["NaN"]])
    scale = rng.choice([1, -1, 1e-30, 1e30])

    def make():
        if specials and rng.random() < 0.05:
            return (special := rng.choice(specials)), float(special)
        number = rng.expovariate(1) * scale
        number = struct.unpack("f", struct.pack("f", number))[0] if bits == 32 else number
        return same(number)

    return Kind(f"float{bits}", make)


def decimals(rng):
    precision = rng.choice([1, 9, 10, 18, 19, 38])
    scale = rng.randrange(precision + 1)

    def make():
        text = f"{rng.randrange(1 - 10**precision, 10**precision)}e-{scale}"
        return text, decimal.Decimal(text)

    return Kind(f"decimal({precision},{scale})", make)


def times(rng, digits):
    def make():
        seconds, fraction = rng.randrange(-(2**32), 2**32), rng.randrange(10**digits)
        moment = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds)
        return f"{moment.isoformat()}.{fraction:0{digits}}Z", Time(seconds * 10**9 + fraction * 10 ** (9 - digits))

    return Kind(f"time({digits})", make)


def dates(rng):
    def make():
        date = datetime.date.fromordinal(rng.randrange(1, 3_000_000))
        return date.isoformat(), date

    return Kind("date", make)


def blobs(rng):
    prefix = rng.choice([b"", b"\xff" * 70, b"a" + b"\xff" * 70])

    def make():
        data = prefix + rng.randbytes(rng.choice([0, 1, 5, 200]))
        return base64.b64encode(data).decode(), data

    return Kind("bytes", make)


def texts(rng):
    prefix = rng.choice(["", "", "x" * 62, "é" * 40, "\U0010ffff" * 20, "€" * 21])
    return Kind("text", lambda: same(prefix + awkward_text(rng)[:30]))


def scalar(rng, time_digits):
    kind = rng.choice(
        [
            Kind("boolean", lambda: same(rng.random() < 0.5)),
            *(integers(rng, rng.choice([8, 16, 32, 64]), signed) for signed in (True, False)),
            floats(rng, rng.choice([32, 64])),
            decimals(rng),
            times(rng, rng.choice(time_digits)),
            dates(rng),
            blobs(rng),
            texts(rng),
            texts(rng),
        ]
    )
    if rng.random() < 0.5:
        return kind
    few = [kind.make() for _ in range(rng.choice([1, 3, 300]))]
    return Kind(kind.name, lambda: rng.choice(few))


def unzip(pairs):
    return {name: pair[0] for name, pair in pairs.items()}, {name: pair[1] for name, pair in pairs.items()}


def lists(rng, item):
    def make():
        items = [item.make() for _ in range(rng.choice([0, 1, 1, 3]))]
        return [spelled for spelled, _ in items], [meant for _, meant in items]

    return Kind(f"list<{item.name}>", make)


def maps(rng, item):
    name, keys = rng.choice([("text", ["", "a", "é\n", "k" * 300]), ("int16", [-5, 0, 7, 30000])])
    return Kind(
        f"map<{name},{item.name}>", lambda: unzip({key: item.make() for key in rng.sample(keys, rng.randrange(3))})
    )


def structs(members):
    names = ",".join(f"{name}:{kind.name}" for name, kind in members.items())
    return Kind(f"struct<{names}>", lambda: unzip({name: kind.make() for name, kind in members.items()}))


def any_kind(rng, time_digits, depth=0):
    def inner():
        return any_kind(rng, time_digits, depth + 1)

    choice = rng.randrange(7) if depth < 3 else None
    if choice == 0:
        kind = structs({f"m{i}": inner() for i in range(rng.randint(1, 3))})
    elif choice in (1, 2):
        kind = (lists if choice == 1 else maps)(rng, inner())
    else:
        kind = scalar(rng, time_digits)
    nulls = rng.choice([0, 0, 0.01, 0.3, 0.3, 0.99])
    return Kind(kind.name, lambda: (None, None) if rng.random() < nulls else kind.make())


class Table:
    """The column `n` numbers the records."""

    def __init__(self, seed, count, columns=8, time_digits=(3, 6, 9)):
        rng = random.Random(seed)
        numbers = iter(range(count))
        kinds = {"n": Kind("int64", lambda: same(next(numbers)))}
        kinds |= {f"c{i}": any_kind(rng, time_digits) for i in range(columns)}
        self.types = {name: kind.name for name, kind in kinds.items()}
        self.schema = ",".join(f"{name}:{kind}" for name, kind in self.types.items())
        record = structs(kinds)
        self.spelled, self.meant = zip(*(record.make() for _ in range(count)), strict=True)


def exactly(value):
    """A form in which NaN equals itself, and -0.0, 0 and False all differ."""
    if isinstance(value, dict):
        return [(key, exactly(item)) for key, item in value.items()]
    if isinstance(value, list) or type(value) is tuple:
        return [exactly(item) for item in value]
    if isinstance(value, float):
        return "NaN" if math.isnan(value) else value.hex()
    return type(value), value


def assert_exactly(found, wanted):
    for number, (one, other) in enumerate(zip(found, wanted, strict=True)):
        assert exactly(one) == exactly(other), f"record {number}"
