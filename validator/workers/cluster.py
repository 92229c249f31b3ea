"""Running jobs on a Dask cluster. Each Dask worker runs them in a forked `Worker`, under the same limits as here."""

from __future__ import annotations

import os
import pickle
import stat
import sys
import tempfile
import threading
import warnings
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from foldproof.semantics.errors import InputError
from foldproof.validator import plugins
from foldproof.validator.versions import own_digest
from foldproof.validator.workers.process import Call, Failure, Slot

CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 60


def on_cluster(calls: Sequence[Call], address: str, memory: int) -> Generator[tuple[int, Any], None, None]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install foldproof with the extra `cluster`") from None
    sources = [file.read_bytes() for file in plugins.files]
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {address} has no workers") from None
        # A task, unlike scattered data, is made again when the worker that held it dies.
        batch = client.submit(Batch, _pickled(calls), sources, memory, own_digest(), pure=False)
        executor = client.get_executor(pure=False)
        futures = {executor.submit(Batch.run, batch, number): number for number in range(len(calls))}
        for future in as_completed(futures):
            trouble = "it was cancelled" if future.cancelled() else future.exception()
            yield futures[future], Failure(f"the cluster gave no result: {trouble}") if trouble else future.result()


class Batch:
    """All the calls of a run, as a Dask worker holds them. Its processes end when Dask lets go of it."""

    def __init__(self, calls: bytes, plugin_sources: list[bytes], memory: int, digest: str) -> None:
        self.arguments = calls, plugin_sources, memory, digest
        self.idle: list[Slot] = []

    def __reduce__(self) -> tuple[type[Batch], tuple[bytes, list[bytes], int, str]]:
        return Batch, self.arguments

    def __del__(self) -> None:
        for slot in self.idle:
            slot.close()

    def run(self, number: int) -> object:
        calls, plugin_sources, memory, digest = self.arguments
        if digest != own_digest():
            return Failure("the Dask worker has another version of foldproof")
        try:
            slot = self.idle.pop()
        except IndexError:
            slot = Slot(_Shipped(calls, plugin_sources), memory)
        try:
            return slot.run(number)
        finally:
            self.idle.append(slot)


class _Shipped:
    """Unpacked only in the forked process, so that one run's plug-ins never reach another run."""

    def __init__(self, pickled: bytes, plugin_sources: list[bytes]) -> None:
        self.pickled, self.plugin_sources = pickled, plugin_sources

    def __getitem__(self, number: int) -> Call:
        return self.calls[number]

    @cached_property
    def calls(self) -> list[Call]:
        _drop_sockets()
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, f"plugin{number}.py") for number in range(len(self.plugin_sources))]
            for path, source in zip(paths, self.plugin_sources, strict=True):
                path.write_bytes(source)
            plugins.load_plugins(paths)
        return list(pickle.loads(self.pickled))


def _drop_sockets() -> None:
    """While a child holds a dead Dask worker's connections open, the scheduler does not notice the death."""
    with open(os.devnull, "rb") as nothing:
        for descriptor in map(int, os.listdir("/dev/fd")):
            with suppress(OSError):
                if descriptor > 2 and stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                    os.dup2(nothing.fileno(), descriptor)


def _pickled(calls: Sequence[Call]) -> bytes:
    """Pickling recurses along each chain of branches, so it gets a thread with a deep stack."""
    import cloudpickle

    limit, size = sys.getrecursionlimit(), threading.stack_size(512 << 20)
    sys.setrecursionlimit(500_000)
    try:
        with ThreadPoolExecutor(1) as thread:
            return bytes(thread.submit(cloudpickle.dumps, calls).result())
    finally:
        sys.setrecursionlimit(limit)
        threading.stack_size(size)
