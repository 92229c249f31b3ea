"""Running tools one after another, as a shell pipeline does."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

RUN_SECONDS = 10


def piped(text: str, commands: Sequence[Sequence[str]]) -> tuple[str, str]:
    """What comes out when the text goes through each command in turn, and how that ended if it did not end well."""
    for command in commands:
        name = Path(command[0]).name
        try:
            done = subprocess.run(
                command, input=text, capture_output=True, encoding="utf-8", errors="replace", timeout=RUN_SECONDS
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return "", f"{name} {'did not finish' if isinstance(error, subprocess.TimeoutExpired) else 'cannot be run'}"
        if done.returncode:
            return "", f"{name} " + (f"died of signal {-done.returncode}" if done.returncode < 0 else "failed")
        text = done.stdout
    return text, ""
