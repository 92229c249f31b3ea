"""The benchmarks' pairs are what they claim to be, and the suites run."""

import subprocess
import sys
from pathlib import Path

import foldproof
from benchmarks import baseline, identities
from benchmarks.rewriting import everyday_pairs, long_pair

ONE_OF_EACH_KIND = (
    *("urem_by_flagged_subtraction", "srem_of_product", "nested_udiv", "exact_sdiv_by_inverse", "row_of_index"),
    *("floordiv_expanded", "udiv_by_7", "sdiv_by_100", "split_product", "narrowed_floordiv"),
)


def verdicts(pairs):
    text = "".join(pair.mlir() for pair in pairs)
    return [result.verdict for result in foldproof.check(text, jobs=1, cache=False, timeout=120).results]


def test_hard_identities_are_proved_and_their_twins_refuted():
    pairs = list(identities.pairs({name: identities.IDENTITIES[name] for name in ONE_OF_EACH_KIND}, [64]))
    assert verdicts(pairs) == ["proved" if pair.right else "refuted" for pair in pairs]


def test_everyday_pairs_get_the_verdicts_of_plain_z3():
    pairs = list(everyday_pairs(30))
    ours = [verdict.replace("vacuous", "proved") for verdict in verdicts(pairs)]
    assert ours == [baseline.verdict(pair, 120) for pair in pairs]
    assert set(ours) == {"proved", "refuted"}


def test_one_change_in_a_long_function():
    assert verdicts([long_pair(2000, 0)]) == verdicts([long_pair(2000, 1)]) == ["proved"]


def test_the_command_prints_a_table():
    command = [sys.executable, "-m", "benchmarks", "--quick", "everyday", "floats", "hard", "long", "startup"]
    table = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True).splitlines()
    assert len(table) > 10 and all(line.count("|") == 5 for line in table)
