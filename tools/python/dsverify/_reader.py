"""A mapping of keys to values, each of which is held to the manifest as it is read."""

from __future__ import annotations

import operator
import os
import pathlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, SupportsIndex

from . import _native
from ._calls import call
from ._options import Path
from ._report import DatasetError, UsageError


class _Opening(NamedTuple):
    dataset: bytes
    manifest: bytes
    no_manifest: bool
    expect_id: bytes
    database: bytes

    def open(self) -> _native.Reader:
        return call(lambda monitor: _native.Reader(*self, monitor))


class Records(Mapping[bytes, bytes]):
    """What `dsverify.open` returns. Threads and forked processes can share one, and it can be pickled.

    A key may be given as a string too. To read a value raises DamagedRecord if it is not as the manifest has it.
    """

    def __init__(self, opening: _Opening) -> None:
        self._opening = opening
        self._reader: _native.Reader | None = opening.open()
        self._version = self._reader.version
        self._closed = False

    def __getitem__(self, key: bytes | str) -> bytes:
        value = self._opened().read(_bytes_of(key))
        if value is None:
            raise KeyError(key)
        return value

    def __contains__(self, key: object) -> bool:
        return isinstance(key, _KEY_TYPES) and self._opened().contains(_bytes_of(key))

    def __len__(self) -> int:
        return self._opened().size()

    def __iter__(self) -> Iterator[bytes]:
        for position in range(len(self)):
            yield self._opened().key_at(position)

    def key_at(self, position: SupportsIndex) -> bytes:
        """The key at this position in bytewise order, which damage does not change. It is indexed as a list is."""
        position, size = operator.index(position), len(self)
        if not -size <= position < size:
            raise IndexError(f"position {position} is outside the {size} keys")
        return self._opened().key_at(position % size)

    def close(self) -> None:
        self._closed = True
        self._reader = None

    def __enter__(self) -> Records:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"dsverify.open({os.fsdecode(self._opening.dataset)!r})"

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_reader": None}

    def _opened(self) -> _native.Reader:
        """A copy is opened on first use, since a DataLoader passes on no error from a worker that is starting."""
        reader = self._reader
        if reader is None:
            if self._closed:
                raise ValueError(f"{self!r} has been closed")
            reader = self._opening.open()
            if reader.version != self._version:
                raise DatasetError(
                    f"{os.fsdecode(self._opening.dataset)!r} has become another version since it was opened"
                )
            self._reader = reader
        return reader


_KEY_TYPES = (bytes, bytearray, memoryview, str, os.PathLike)


def _bytes_of(key: object) -> bytes:
    if isinstance(key, bytearray | memoryview):
        return bytes(key)
    if isinstance(key, bytes | str | os.PathLike):
        return os.fsencode(key)
    raise TypeError(f"a key is bytes, not {type(key).__name__}; key_at() gives the key at a position")


def open(
    path: Path,
    *,
    manifest: Path | None = None,
    no_manifest: bool = False,
    expect_id: str | None = None,
    database: bytes | str | None = None,
) -> Records:
    """Opens an LMDB database, a folder of files or an uncompressed tar archive.

    `database` chooses one of LMDB's named databases. Raises DatasetError if there is no manifest that can be used,
    unless given `no_manifest=True`.
    """
    if "" in (path, manifest, expect_id):
        raise UsageError("a path or an id is empty")

    def absolute(place: Path | None) -> bytes:
        return b"" if place is None else os.fsencode(pathlib.Path(place).absolute())

    opening = _Opening(
        absolute(path), absolute(manifest), no_manifest, os.fsencode(expect_id or ""), os.fsencode(database or "")
    )
    return Records(opening)
