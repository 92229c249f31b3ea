"""Results of earlier runs, on disk. A cache that cannot be read or written is an empty one, and stops no run."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import diskcache

from foldproof.semantics.terms.bitvectors import Table
from foldproof.semantics.terms.model import Model
from foldproof.validator.result import Counterexample, Result

FORMAT = 1
MAX_BYTES = 1 << 30
KEPT = ("proved", "refuted", "bounded", "vacuous", "unsupported")

_TROUBLE = (OSError, RuntimeError, ValueError, TypeError, sqlite3.Error, diskcache.Timeout)


class _Bytes(diskcache.Disk):  # type: ignore[misc]
    """Hands back what the database holds as it is, so that no entry is ever unpickled."""

    def fetch(self, mode: int, filename: str | None, value: object, read: bool) -> object:
        return value


def cache_folder() -> Path:
    named = os.environ.get("FOLDPROOF_CACHE_DIR")
    base = Path(named) if named else Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "foldproof")
    return base / f"results-{FORMAT}"


def key(question: str) -> bytes:
    return hashlib.sha256(question.encode(errors="backslashreplace")).digest()


def get(keys: Sequence[bytes]) -> dict[bytes, Result]:
    found = {}
    with suppress(*_TROUBLE):
        if keys and cache_folder().is_dir():
            with _opened() as store:
                found = {key: result for key in keys if (result := _decode(key, store.get(key)))}
    return found


def put(results: Mapping[bytes, Result]) -> None:
    with suppress(*_TROUBLE):
        if entries := {key: _encode(key, result) for key, result in results.items() if result.verdict in KEPT}:
            with _opened() as store, store.transact():
                for key, entry in entries.items():
                    store.set(key, entry)


@contextmanager
def _opened() -> Iterator[Any]:
    folder = cache_folder()
    try:
        with diskcache.Cache(folder, 5, _Bytes, size_limit=MAX_BYTES, disk_min_file_size=MAX_BYTES) as store:
            yield store
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            for file in folder.glob("cache.db*"):
                file.unlink(missing_ok=True)
        raise


def _encode(key: bytes, result: Result) -> bytes:
    """JSON after a checksum that covers the key too, so that a damaged or misplaced entry is no entry."""
    fields = {**vars(result), "span": None}
    if found := result.counterexample:
        tables = found.witness.tables if found.witness else {}
        witness = {name: (list(table.entries.items()), table.default) for name, table in tables.items()}
        fields["counterexample"] = {**vars(found), "source_trace": [], "target_trace": [], "witness": witness}
    payload = json.dumps(fields).encode()
    return hashlib.sha256(key + payload).digest() + payload


def _decode(key: bytes, entry: object) -> Result | None:
    if not isinstance(entry, bytes) or hashlib.sha256(key + entry[32:]).digest() != entry[:32]:
        return None
    fields = json.loads(entry[32:])
    if found := fields["counterexample"]:
        tables = {
            name: Table({tuple(at): value for at, value in entries}, default)
            for name, (entries, default) in found["witness"].items()
        }
        fields["counterexample"] = Counterexample(**{**found, "witness": Model(tables)})
    return Result(**fields)
