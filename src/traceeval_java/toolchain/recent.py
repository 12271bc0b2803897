"""A cache that is bounded by the size of what it holds."""

from collections.abc import Hashable
from typing import Generic, TypeVar

_Value = TypeVar("_Value")


class Recent(Generic[_Value]):
    """A cache of limited size in bytes. It forgets the oldest entry first, but always keeps the newest."""

    def __init__(self, most_bytes: int) -> None:
        self._room = most_bytes
        self._entries: dict[Hashable, tuple[_Value, int]] = {}

    def get(self, key: Hashable) -> _Value | None:
        return self._entries[key][0] if key in self._entries else None

    def add(self, key: Hashable, value: _Value, size: int) -> None:
        while self._entries and size > self._room:
            self._room += self._entries.pop(next(iter(self._entries)))[1]
        self._entries[key] = (value, size)
        self._room -= size
