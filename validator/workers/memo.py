"""Answering jobs from the cache."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from foldproof.validator import cache
from foldproof.validator.result import Result
from foldproof.validator.versions import versions

if TYPE_CHECKING:
    from foldproof.validator.workers.jobs import Job


class Memo:
    def __init__(self, jobs: Sequence[Job[Any]]) -> None:
        self.jobs = jobs
        self.missing: dict[int, bytes] = {}

    def recall(self, done: dict[int, Any]) -> dict[int, Callable[[], Any]]:
        """Put what the cache knows in `done`, and return what is still to be called."""
        code = versions()
        keys = {n: cache.key(f"{code}\n{job.key()}") for n, job in enumerate(self.jobs) if code and job.key}
        stored = cache.get(list(keys.values()))
        self.missing = {number: key for number, key in keys.items() if key not in stored}
        runs = {}
        for number, job in enumerate(self.jobs):
            earlier = stored.get(keys.get(number, b""))
            if earlier is None:
                runs[number] = job.run
            elif earlier.verdict == "refuted":
                runs[number] = partial(_replayed, job, earlier)
            else:
                here = job.failed("")
                done[number] = replace(
                    earlier, name=here.name, file=here.file, line=here.line, seconds=0.0, cached=True
                )
        return runs

    def store(self, done: Mapping[int, Any]) -> None:
        cache.put({key: done[number] for number, key in self.missing.items() if number in done})


def _replayed(job: Job[Result], earlier: Result) -> Result:
    result = (job.replay(earlier) if job.replay else None) or job.run()
    return replace(result, method=earlier.method, cached=True) if result.method == "replay" else result
