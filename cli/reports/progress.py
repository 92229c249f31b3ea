"""A progress bar that appears once a run has taken a while."""

import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

SHOW_AFTER = 0.5
REFRESH = 0.1


class Bar:
    """It draws only when it is told of progress: a thread of its own would not be safe beside forking."""

    def __init__(self) -> None:
        self.next_draw = time.monotonic() + SHOW_AFTER
        self.progress: Progress | None = None

    def update(self, done: int, total: int) -> None:
        if done >= total:
            if self.progress:
                self.progress.stop()
                self.progress = None
        elif time.monotonic() >= self.next_draw:
            self.progress = self.progress or _start()
            self.progress.update(self.progress.task_ids[0], completed=done, total=total, refresh=True)
            self.next_draw = time.monotonic() + REFRESH


def _start() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    progress = Progress(
        "checking",
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    progress.add_task("")
    progress.start()
    return progress
