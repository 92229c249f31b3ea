"""A file of known refutations, so that a run fails only on new ones."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from foldproof.semantics.errors import InputError
from foldproof.validator.loading.files import read_text
from foldproof.validator.result import Result

FORMAT = 1

Key = tuple[str, str, int]
"""The file as seen from the baseline's folder, the function's name, and which function of that name it is."""


class Baseline:
    def __init__(self, path: Path, may_be_new: bool = False) -> None:
        self.path = path
        self.known = set() if may_be_new and not path.exists() else _read(path)

    def mark(self, results: Sequence[Result]) -> list[Key]:
        """Mark the refutations that are listed, and return the listed functions that are now proved."""
        listed = [(key, result) for key, result in self._keyed(results) if key in self.known]
        for _, result in listed:
            result.known = result.verdict == "refuted"
        return [key for key, result in listed if result.verdict == "proved"]

    def update(self, results: Sequence[Result]) -> None:
        """Add what is refuted and drop what is proved. Entries that this run did not decide stay."""
        for key, result in self._keyed(results):
            if result.verdict == "refuted":
                self.known.add(key)
            elif result.verdict == "proved":
                self.known.discard(key)
        entries = [{"file": file, "name": name, "occurrence": number} for file, name, number in sorted(self.known)]
        draft = self.path.with_name(f".{self.path.name}.{os.getpid()}")
        try:
            draft.write_text(json.dumps({"version": FORMAT, "refuted": entries}, indent=2) + "\n", encoding="utf-8")
            draft.replace(self.path)
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from None

    def _keyed(self, results: Sequence[Result]) -> Iterator[tuple[Key, Result]]:
        seen: Counter[tuple[str, str]] = Counter()
        for result in results:
            is_path = result.file and not result.file.startswith("<")
            file = os.path.relpath(result.file, self.path.parent) if is_path else result.file
            seen[file, result.name] += 1
            yield (file, result.name, seen[file, result.name]), result


def _read(path: Path) -> set[Key]:
    try:
        document = json.loads(read_text(path).text)
        if document["version"] != FORMAT:
            raise InputError(f"{path} has the baseline format {document['version']}, and this foldproof reads {FORMAT}")
        return {(str(entry["file"]), str(entry["name"]), int(entry["occurrence"])) for entry in document["refuted"]}
    except KeyError as error:
        raise InputError(f"{path} is not a baseline: it lacks the key {error}") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is not a baseline: {error}") from None
