"""Reads Parquet as its specification says, with none of tailrace's code, and checks all that a file says of itself."""

import ctypes
import datetime
import decimal
import functools
import gzip
import io
import itertools
import json
import math
import struct
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

BOOLEAN, INT32, INT64, FLOAT, DOUBLE, BYTES, FIXED = 0, 1, 2, 4, 5, 6, 7
STRING, MAP, LIST, DECIMAL, DATE, TIMESTAMP, INTEGER, JSON = 1, 2, 3, 5, 6, 8, 10, 12
REQUIRED, REPEATED = 0, 2
ENCODINGS = {0: "plain", 5: "deltas", 6: "delta-lengths", 8: "dictionary"}
CODECS = {0: "none", 1: "snappy", 2: "gzip", 6: "zstd", 7: "lz4"}
LETTERS = {INT32: "i", INT64: "q", FLOAT: "f", DOUBLE: "d"}

library = functools.cache(ctypes.CDLL)


class Time(NamedTuple):
    nanos: int


def time_of(text):
    """From RFC 3339."""
    whole, _, rest = text.replace("Z", "+00:00").partition(".")
    fraction = rest[:-6]
    seconds = int(datetime.datetime.fromisoformat(whole + rest[-6:]).timestamp())
    return Time(seconds * 10**9 + int(fraction.ljust(9, "0")))


def varint(data):
    number = shift = 0
    while (byte := data.read(1)[0]) & 0x80:
        number |= (byte & 0x7F) << shift
        shift += 7
    return number | byte << shift


def zigzag(data):
    number = varint(data)
    return number >> 1 ^ -(number & 1)


def take(data, count):
    taken = data.read(count)
    assert len(taken) == count
    return taken


def thrift(data, kind=12):
    """The compact protocol. A struct is a dict by field id."""
    if kind in (1, 2):
        return kind == 1
    if kind == 3:
        return take(data, 1)[0]
    if kind in (5, 6):
        return zigzag(data)
    if kind == 8:
        return take(data, varint(data))
    if kind == 9:
        count, item = divmod(take(data, 1)[0], 16)
        return [thrift(data, item) for _ in range(varint(data) if count == 15 else count)]
    assert kind == 12
    fields, number = {}, 0
    while byte := take(data, 1)[0]:
        assert byte >> 4
        number += byte >> 4
        fields[number] = thrift(data, byte & 15)
    return fields


def decompress(codec, stored, size):
    if codec in ("none", "gzip"):
        return stored if codec == "none" else gzip.decompress(stored)
    out, room, length = ctypes.create_string_buffer(size), ctypes.c_size_t(size), ctypes.c_size_t(len(stored))
    if codec == "zstd":
        assert library("libzstd.so.1").ZSTD_decompress(out, room, stored, length) == size
    elif codec == "lz4":
        assert library("liblz4.so.1").LZ4_decompress_safe(stored, out, len(stored), size) == size
    else:
        assert library("libsnappy.so.1").snappy_uncompress(stored, length, out, ctypes.byref(room)) == 0
    return out.raw[: room.value]


def unpack_bits(data, groups, width):
    words = [int.from_bytes(take(data, width), "little") for _ in range(groups)]
    return [word >> shift * width & (1 << width) - 1 for word in words for shift in range(8)]


def read_runs(data, count, width):
    numbers = []
    while len(numbers) < count:
        length, is_packed = divmod(varint(data), 2)
        assert length > 0
        if is_packed:
            numbers += unpack_bits(data, length, width)
        else:
            numbers += [int.from_bytes(take(data, (width + 7) // 8), "little")] * length
    assert len(numbers) < count + 8
    return numbers[:count]


def read_levels(data, count, most):
    if most == 0:
        return [0] * count
    runs = io.BytesIO(take(data, int.from_bytes(take(data, 4), "little")))
    levels = read_runs(runs, count, most.bit_length())
    assert not runs.read()
    return levels


def read_deltas(data, bits):
    block, miniblocks, count = varint(data), varint(data), varint(data)
    steps = [zigzag(data)]
    while len(steps) < count:
        least = zigzag(data)
        for width in take(data, miniblocks):
            assert width <= bits
            if len(steps) < count:
                steps += [least + delta for delta in unpack_bits(data, block // miniblocks // 8, width)]
    half = 1 << bits - 1
    return [(number + half) % (2 * half) - half for number in itertools.accumulate(steps[:count])]


def read_plain(data, physical, count):
    if physical == BOOLEAN:
        return [bool(bit) for bit in unpack_bits(data, (count + 7) // 8, 1)[:count]]
    if physical in LETTERS:
        layout = struct.Struct(f"<{count}{LETTERS[physical]}")
        return list(layout.unpack(take(data, layout.size)))
    return [take(data, 16 if physical == FIXED else int.from_bytes(take(data, 4), "little")) for _ in range(count)]


@dataclass
class Node:
    """A SchemaElement, with the levels at which it is there."""

    element: dict
    path: tuple
    definition: int
    repetition: int
    children: list = field(default_factory=list)

    def __post_init__(self):
        self.physical = self.element.get(1)
        [(self.logical, self.details)] = self.element.get(10, {None: None}).items()

    @functools.cached_property
    def leaves(self):
        return [leaf for child in self.children for leaf in child.leaves] if self.children else [self]

    @property
    def type(self):
        """As --schema spells it."""
        if self.logical in (LIST, MAP):
            inside = ",".join(child.type for child in self.children[0].children)
            return f"{'list' if self.logical == LIST else 'map'}<{inside}>"
        if self.children:
            return f"struct<{','.join(f'{child.path[-1]}:{child.type}' for child in self.children)}>"
        if self.logical == INTEGER:
            return f"{'' if self.details[2] else 'u'}int{self.details[1]}"
        if self.logical == DECIMAL:
            return f"decimal({self.details[2]},{self.details[1]})"
        if self.logical == TIMESTAMP:
            return f"time({3 * min(self.details[2])})"
        if self.logical:
            return {STRING: "text", DATE: "date", JSON: "json"}[self.logical]
        return {BOOLEAN: "boolean", FLOAT: "float32", DOUBLE: "float64", BYTES: "bytes"}[self.physical]

    def meaning(self, raw):
        if self.logical == STRING:
            return raw.decode()
        if self.logical == JSON:
            return json.loads(raw, parse_float=decimal.Decimal)
        if self.logical == INTEGER and not self.details[2]:
            return raw % (1 << self.details[1])
        if self.logical == DECIMAL:
            digits = int.from_bytes(raw, "big", signed=True) if self.physical == FIXED else raw
            return decimal.Decimal(f"{digits}e-{self.details[1]}")
        if self.logical == DATE:
            return datetime.date(1970, 1, 1) + datetime.timedelta(raw)
        return Time(raw * 1000 ** (3 - min(self.details[2]))) if self.logical == TIMESTAMP else raw


def read_schema(elements, parent=None):
    element = next(elements)
    node = Node(element, (), 0, 0)
    if parent:
        levels = parent.definition + (element[3] != REQUIRED), parent.repetition + (element[3] == REPEATED)
        node = Node(element, (*parent.path, element[4].decode()), *levels)
    node.children = [read_schema(elements, node) for _ in range(element.get(5, 0))]
    assert bool(node.children) == (node.physical is None)
    return node


class Chunk:
    """`entries` are (repetition, definition, value), and `encodings` has that of each data page."""

    def __init__(self, data, leaf, metadata):
        self.leaf, self.codec = leaf, CODECS[metadata[4]]
        self.entries, self.encodings, self._dictionary = [], [], None
        start, plain_size = data.tell(), 0
        assert (metadata[1], tuple(name.decode() for name in metadata[3])) == (leaf.physical, leaf.path)
        assert start == metadata.get(11, metadata[9])
        while data.tell() < start + metadata[7]:
            at, header = data.tell(), thrift(data)
            plain_size += data.tell() - at + header[2]
            stored = take(data, header[3])
            assert zlib.crc32(stored) == header[4] % 2**32
            body = io.BytesIO(decompress(self.codec, stored, header[2]))
            if header[1] == 2:
                assert (at, data.tell()) == (metadata[11], metadata[9])
                self._dictionary = read_plain(body, leaf.physical, header[7][1])
            else:
                assert header[5][2] in metadata[2]
                self._read_page(body, header[5][1], ENCODINGS[header[5][2]])
            assert (body.tell(), body.read()) == (header[2], b"")
        assert (len(self.entries), plain_size, data.tell() - start) == (metadata[5], metadata[6], metadata[7])
        self._check_statistics(metadata[12])

    def _read_page(self, body, count, encoding):
        leaf = self.leaf
        repetitions = read_levels(body, count, leaf.repetition)
        definitions = read_levels(body, count, leaf.definition)
        present = definitions.count(leaf.definition)
        if encoding == "dictionary":
            values = [self._dictionary[index] for index in read_runs(body, present, take(body, 1)[0])]
        elif encoding == "deltas":
            values = read_deltas(body, 32 if leaf.physical == INT32 else 64)
        elif encoding == "delta-lengths":
            values = [take(body, length) for length in read_deltas(body, 32)]
        else:
            values = read_plain(body, leaf.physical, present)
        assert len(values) == present
        assert repetitions[0] == 0
        meanings = map(leaf.meaning, values)
        self.encodings.append(encoding)
        self.entries += [
            (repetition, definition, next(meanings) if definition == leaf.definition else None)
            for repetition, definition in zip(repetitions, definitions, strict=True)
        ]

    def _bound(self, raw):
        leaf = self.leaf
        return leaf.meaning(raw if leaf.physical >= BYTES else read_plain(io.BytesIO(raw), leaf.physical, 1)[0])

    def _check_statistics(self, statistics):
        values = [value for _, definition, value in self.entries if definition == self.leaf.definition]
        assert statistics[3] == len(self.entries) - len(values)
        self.bounds = (self._bound(statistics[6]), self._bound(statistics[5])) if 5 in statistics else None
        if self.leaf.physical in (FLOAT, DOUBLE):
            assert statistics[9] == sum(map(math.isnan, values))
            assert not (self.bounds and statistics[9])
        if self.bounds:
            least, greatest = self.bounds
            assert least == min(values) if statistics[8] else least < min(values)
            assert greatest == max(values) if statistics[7] else greatest > max(values)


def hashable(key):
    return tuple(key) if isinstance(key, list) else key


def assemble(node, stacks):
    """Takes one value of the node off the entries of its leaves."""
    stack = stacks[node.leaves[0].path]
    if not node.children:
        return stack.pop()[2]
    entry = node.children[0] if node.logical in (LIST, MAP) else node
    if (level := stack[-1][1]) < entry.definition:
        assert {stacks[leaf.path].pop()[1] for leaf in node.leaves} == {level}
        return None if level < node.definition else [] if node.logical == LIST else {}
    if entry is node:
        return {child.path[-1]: assemble(child, stacks) for child in node.children}
    items = []
    while not items or (stack and stack[-1][0] == entry.repetition):
        items.append([assemble(child, stacks) for child in entry.children])
    return [item for [item] in items] if node.logical == LIST else {hashable(key): item for key, item in items}


class Parquet:
    """From a path or from bytes. Pages are read when `groups` or `records` is first asked for."""

    def __init__(self, source):
        self._data = source if isinstance(source, bytes) else Path(source).read_bytes()
        assert self._data[:4] == self._data[-4:] == b"PAR1"
        self._footer_at = len(self._data) - 8 - int.from_bytes(self._data[-8:-4], "little")
        footer = io.BytesIO(self._data[self._footer_at : -8])
        self._footer = thrift(footer)
        elements = iter(self._footer[2])
        self._root = read_schema(elements)
        assert (footer.read(), list(elements)) == (b"", [])
        assert self._footer[7] == [{1: {}}] * len(self._root.leaves)
        self.types = {child.path[-1]: child.type for child in self._root.children}
        self.group_rows = [group[3] for group in self._footer[4]]
        assert sum(self.group_rows) == self._footer[3]

    @functools.cached_property
    def groups(self):
        """The chunks of each row group, by their paths with slashes."""
        data = io.BytesIO(self._data)
        data.seek(4)
        groups = []
        for group in self._footer[4]:
            pairs = zip(self._root.leaves, group[1], strict=True)
            groups.append({"/".join(leaf.path): Chunk(data, leaf, column[3]) for leaf, column in pairs})
            assert group[2] == sum(column[3][6] for column in group[1])
        assert data.tell() == self._footer_at
        return groups

    @functools.cached_property
    def records(self):
        records = []
        for count, chunks in zip(self.group_rows, self.groups, strict=True):
            stacks = {chunk.leaf.path: chunk.entries[::-1] for chunk in chunks.values()}
            records += [assemble(self._root, stacks) for _ in range(count)]
            assert not any(stacks.values())
        return records

    def column(self, name):
        return [record[name] for record in self.records]
