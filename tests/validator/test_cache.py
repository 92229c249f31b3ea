import sqlite3
import subprocess
from contextlib import closing

import pytest
from commands import COMMAND, adds, calls, subtracts, write

from foldproof import check
from foldproof.semantics import registry
from foldproof.validator import api, cache, versions
from foldproof.validator.result import Result

RIGHT, WRONG = (adds("f", 1), subtracts("f", -1)), (adds("f", 1), subtracts("f", 1))


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.delenv("FOLDPROOF_NO_CACHE")
    monkeypatch.setattr(api, "FEW_OPS", 0)  # Pairs as small as these would otherwise never reach the cache.
    monkeypatch.setenv("FOLDPROOF_CACHE_DIR", str(tmp_path / "cache"))


def first(*texts, **options):
    result = check(*texts, **options).results[0]
    return result.verdict, result.cached


def test_a_second_run_is_answered_from_the_cache_at_its_own_place():
    assert first(*RIGHT) == ("proved", False)
    [again] = check("\n\n" + RIGHT[0].replace("%r", "%other"), RIGHT[1])
    assert (again.verdict, again.cached, again.line) == ("proved", True, 3)


def test_the_cache_can_be_turned_off(monkeypatch):
    check(*RIGHT)
    assert first(*RIGHT, cache=False) == ("proved", False)
    monkeypatch.setenv("FOLDPROOF_NO_CACHE", "1")
    assert first(*RIGHT) == ("proved", False)


def test_a_stored_counterexample_is_replayed():
    before, after = check(*WRONG), check(*WRONG)
    assert after.results[0].cached and str(after) == str(before)
    assert after.results[0].method == before.results[0].method


def test_a_stored_counterexample_that_does_not_replay_counts_for_nothing(monkeypatch):
    monkeypatch.setattr(cache, "key", lambda question: b"all the same")
    assert first(*WRONG) == ("refuted", False)
    assert first(*RIGHT) == ("proved", False)


def test_callees_options_and_versions_are_in_the_key(monkeypatch):
    source = calls("f", "p") + adds("p", 1, "private")
    assert first(source, adds("f", 1)) == ("proved", False)
    assert first(source.replace("constant 1", "constant 2"), adds("f", 1)) == ("refuted", False)
    assert first(source, adds("f", 1), poison_inputs=False) == ("proved", False)
    monkeypatch.setattr(versions, "own_digest", lambda: "another")
    assert first(source, adds("f", 1)) == ("proved", False)


def test_an_edited_plug_in_is_not_answered_from_the_cache(tmp_path):
    source = 'func.func @src(%x: i8) -> i8 {\n%r = "x.next"(%x) : (i8) -> i8\nreturn %r : i8\n}\n'
    pair = write(tmp_path / "pair.mlir", source, adds("tgt", 1))
    plugin = "from foldproof.semantics.registry import strict\nstrict('x.next')(lambda run, op, bits: bits + {})"
    for step, code in ((1, 0), (22, 1)):
        command = [*COMMAND, "check", pair, "--plugin", write(tmp_path / "plugin.py", plugin.format(step))]
        assert subprocess.run(command, capture_output=True).returncode == code


def test_ops_from_unknown_code_turn_the_cache_off(monkeypatch):
    monkeypatch.setitem(registry.SEMANTICS, "x.own", registry.on_elements(lambda run, op, value: value))
    assert first(*RIGHT) == first(*RIGHT) == ("proved", False)


def test_unknown_and_error_are_never_stored():
    cache.put({verdict.encode(): Result("f", verdict) for verdict in ("unknown", "error", "proved")})
    assert list(cache.get([b"unknown", b"error", b"proved"])) == [b"proved"]


@pytest.mark.parametrize(
    "damage",
    [
        "value = CAST(replace(hex(value), '72', '70') AS BLOB)",
        "value = substr(value, 1, 60)",
        "value = 7, mode = 4",
        "value = (SELECT value FROM Cache ORDER BY rowid LIMIT 1) WHERE rowid > 1",
    ],
)
def test_a_damaged_entry_gives_no_verdict(damage):
    check(*RIGHT)
    check(*WRONG)
    with closing(sqlite3.connect(cache.cache_folder() / "cache.db")) as database, database:
        database.execute(f"UPDATE Cache SET {damage}")
    assert first(*WRONG) == ("refuted", False)


def test_a_damaged_database_is_started_again():
    write(cache.cache_folder() / "cache.db", "not a database" * 100)
    assert [first(*RIGHT), first(*RIGHT)] == [("proved", False), ("proved", True)]


def test_a_cache_that_cannot_be_written_stops_nothing(tmp_path):
    write(tmp_path / "cache", "a file in the way")
    assert first(*RIGHT) == first(*RIGHT) == ("proved", False)


def test_two_runs_share_a_cache(tmp_path):
    files = [write(tmp_path / f"{n}.mlir", adds("src", n), subtracts("tgt", -n)) for n in (1, 2)]
    runs = [subprocess.Popen([*COMMAND, "check", file], stdout=subprocess.DEVNULL) for file in files]
    assert [run.wait() for run in runs] == [0, 0]
    assert [first(file) for file in files] == [("proved", True)] * 2
