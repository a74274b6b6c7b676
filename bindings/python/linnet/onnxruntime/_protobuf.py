"""Protobuf's wire format: enough to read and edit an ONNX file without the onnx package or a copy of its weights."""

from collections.abc import Iterable
from typing import TypeAlias

Piece: TypeAlias = bytes | memoryview
_Value: TypeAlias = "int | Piece | Message"

_VARINT, _SIZED = 0, 2
_FIXED_SIZES = {1: 8, 5: 4}


class MalformedError(Exception):
    """The bytes are no protobuf message."""


def _read_varint(data: Piece, position: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        if position == len(data):
            break
        byte = data[position]
        position += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value - (1 << 64 if value >> 63 else 0), position
    raise MalformedError


def _varint(value: int) -> bytes:
    value %= 1 << 64
    more = [value >> shift & 0x7F | 0x80 for shift in range(0, value.bit_length() - 7, 7)]
    return bytes([*more, value >> 7 * len(more)])


def _decode(data: Piece) -> str:
    return str(data, errors="surrogateescape")


class Message:
    """Fields by their numbers. A nested message is parsed when it is asked for, and edits to it show in the whole."""

    def __init__(self, data: Piece = b"") -> None:
        self._values: dict[int, list[_Value]] = {}
        view, position = memoryview(data), 0
        while position < len(view):
            tag, position = _read_varint(view, position)
            size = _FIXED_SIZES.get(tag & 7)
            if tag < 8 or (size is None and tag & 7 not in (_VARINT, _SIZED)):
                raise MalformedError
            if size is None:
                size, position = _read_varint(view, position)
            if tag & 7 == _VARINT:
                self._values.setdefault(tag, []).append(size)
                continue
            if not 0 <= size <= len(view) - position:
                raise MalformedError
            self._values.setdefault(tag, []).append(view[position : position + size])
            position += size

    def _sized(self, number: int) -> list[_Value]:
        return self._values.get(number << 3 | _SIZED, [])

    def _buffers(self, number: int) -> list[Piece]:
        return [value for value in self._sized(number) if isinstance(value, bytes | memoryview)]

    def integers(self, number: int) -> list[int]:
        values = [value for value in self._values.get(number << 3, []) if isinstance(value, int)]
        for packed in self._buffers(number):
            position = 0
            while position < len(packed):
                value, position = _read_varint(packed, position)
                values.append(value)
        return values

    def integer(self, number: int, default: int = 0) -> int:
        return (self.integers(number) or [default])[-1]

    def texts(self, number: int) -> list[str]:
        return [_decode(value) for value in self._buffers(number)]

    def text(self, number: int) -> str:
        return (self.texts(number) or [""])[-1]

    def children(self, number: int) -> list["Message"]:
        values = self._sized(number)
        children = [value if isinstance(value, Message) else Message(value) for value in values]  # type: ignore[arg-type]
        values[:] = children
        return children

    def child(self, number: int) -> "Message | None":
        """A message that occurs several times is their merger."""
        children = self.children(number)
        for later in children[1:]:
            for tag, values in later._values.items():
                children[0]._values.setdefault(tag, []).extend(values)
        del self._sized(number)[1:]
        return children[0] if children else None

    def set(self, number: int, values: Iterable["_Value | str"]) -> "Message":
        self._values.pop(number << 3, None)
        self._values.pop(number << 3 | _SIZED, None)
        for value in values:
            stored = value.encode(errors="surrogateescape") if isinstance(value, str) else value
            self._values.setdefault(number << 3 | (_VARINT if isinstance(value, int) else _SIZED), []).append(stored)
        return self

    def pieces(self) -> list[Piece]:
        """The serialised message, when joined."""
        pieces: list[Piece] = []
        for tag, values in self._values.items():
            for value in values:
                body = (
                    value.pieces()
                    if isinstance(value, Message)
                    else [_varint(value) if isinstance(value, int) else value]
                )
                pieces += [_varint(tag) + (_varint(sum(map(len, body))) if tag & 7 == _SIZED else b""), *body]
        return pieces
