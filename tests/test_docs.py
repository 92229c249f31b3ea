"""The examples in the README and the docs run, and print what they show.

In a `console` block, each line after `$ ` is run, and the lines under it must appear in its output in that order, with
`...` for any text. `python` blocks are run too. A block after `<!-- file: NAME -->` is saved under that name for the
examples below it, and one after `<!-- not run -->` is left alone.
"""

import os
import re
import shutil
import subprocess
import sys

import pytest
from commands import ROOT, write
from support import MLIR_OPT

BLOCK = re.compile(r"(?:<!-- (?P<note>[^\n]*?) -->\s*)?^```(?P<language>\w*)\n(?P<body>.*?)^```", re.M | re.S)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
    if re.search(r"^```(console|python)$", page.read_text(encoding="utf-8"), re.M)
]


def shows(output, expected):
    lines = (" ".join(line.split()) for line in output.splitlines())
    patterns = [".*".join(re.escape(part.strip()) for part in " ".join(line.split()).split("...")) for line in expected]
    return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns if pattern.strip(".*"))


def test_an_example_that_shows_other_output_would_fail():
    assert shows("a 1\nb  2\nc", ["a ...", "", "...", "b 2"])
    assert not shows("a\nb", ["b", "a"]) and not shows("a 1", ["a"])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples(page, tmp_path):
    for folder in ("examples", "corpus"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    environment = {**os.environ, "PATH": path, "MLIR_OPT": MLIR_OPT}

    def run(*command):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(command, cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL, timeout=300, **output)

    for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
        note, body = block["note"] or "", block["body"]
        if note.startswith("file: "):
            write(tmp_path / note.removeprefix("file: "), body)
        elif note != "not run" and block["language"] == "python":
            done = run(sys.executable, write(tmp_path / "example.py", body))
            assert done.returncode == 0, done.stdout
        elif note != "not run" and block["language"] == "console":
            for example in re.split(r"^\$ ", body.replace("\\\n", ""), flags=re.M)[1:]:
                command, *expected = example.splitlines()
                done = run("bash", "-c", command)
                if not shutil.which(MLIR_OPT) and MLIR_OPT in command + done.stdout:
                    pytest.skip(f"{MLIR_OPT} is not installed")
                assert shows(done.stdout, expected), f"$ {command}\n{done.stdout}"
                assert done.returncode in (0, 1, 3) or any("error" in line for line in expected), done.stdout
