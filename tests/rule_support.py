"""What the tests of rules share."""

from pathlib import Path

from foldproof.rewrites.entries import Planner
from foldproof.rewrites.fold.listing import list_rules
from foldproof.rewrites.fold.reader import read_rule
from foldproof.validator.loading.files import Text, read_text
from foldproof.validator.options import Options
from foldproof.validator.result import Result

CORPUS = Path(__file__).parent.parent / "corpus"


def text_of(body, name="r"):
    """A rule from its lines, which may be joined by `;`."""
    return f"rule {name}\n" + "".join(
        f"{line.strip()}\n" for line in body.replace("=>", ";=>;").split(";") if line.strip()
    )


def rule_of(body):
    [text] = list_rules(Text("test.fold", text_of(body)))
    return read_rule(text)


def results_of(text, file="test.fold", **options):
    """The gate's results, without workers."""
    entries = Planner(Options(**{"timeout": 60, **options})).text(Text(file, text))
    return [each.expect.judge(each.work if isinstance(each.work, Result) else each.work.run()) for each in entries]


def result_of(body, **options):
    [result] = results_of(text_of(body), **options)
    return result


def corpus_rules():
    return [text for path in sorted(CORPUS.rglob("*.fold")) for text in list_rules(read_text(path))]
