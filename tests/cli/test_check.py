import json
import signal
import subprocess
import sys

import pytest
from commands import COMMAND, adds, foldproof, is_running, subtracts, wait_until, write

UNSUPPORTED = "func.func @src_odd(%x: i8) {\nreturn\n}\nfunc.func @tgt_odd(%x: f32, %y: f32) {\nreturn\n}\n"
RIGHT, WRONG = adds("src", 1) + subtracts("tgt", -1), adds("src_bad", 1) + subtracts("tgt_bad", 1)
BROKEN = adds("src_broken", 1).replace("%x, %c", "%x, %missing") + adds("tgt_broken", 1)


def check(tmp_path, text, *options):
    return foldproof("check", write(tmp_path / "pair.mlir", text), *options)


@pytest.mark.parametrize(
    ("text", "code", "lenient"),
    [
        (RIGHT, 0, 0),
        (RIGHT + UNSUPPORTED, 3, 0),
        (UNSUPPORTED + BROKEN, 2, 2),
        (UNSUPPORTED + BROKEN + WRONG, 1, 1),
        (adds("f", 1), 2, 2),
        ("", 2, 2),
    ],
)
def test_exit_codes(tmp_path, text, code, lenient):
    assert check(tmp_path, text).code == code
    assert check(tmp_path, text, "--fail-on", "refuted", "--json").code == lenient


def test_the_json_document(tmp_path):
    document = json.loads(check(tmp_path, RIGHT + WRONG + adds("src_s", 1) + adds("tgt_s", 1), "--json").out)
    assert {key: count for key, count in document["summary"].items() if count} == {
        "proved": 1,
        "refuted": 1,
        "unchanged": 1,
    }
    result = document["results"][1]
    assert result.pop("seconds") >= 0 and result.pop("method")
    assert result == {
        "name": "src_bad",
        "file": str(tmp_path / "pair.mlir"),
        "line": 11,
        "verdict": "refuted",
        "changed": True,
        "reason": "result 0 differs",
        "bounds": None,
        "assumptions": [],
        "counterexample": {
            "kind": "value",
            "index_width": 64,
            "inputs": {"%x": "0"},
            "source": ["1"],
            "target": ["-1"],
        },
    }


def test_the_report_shows_each_value_and_where_the_programs_part(tmp_path):
    lines = [" ".join(line.split()) for line in check(tmp_path, WRONG).out.splitlines()]
    assert {"input %x = 0", "source gives 1", "target gives -1"} < set(lines)
    assert any("3 %r = arith.addi %x, %c : i8 -> 1" in line for line in lines)
    assert "> 8 %r = arith.subi %x, %c : i8 -> -1 <- first difference" in lines


def test_an_error_points_at_its_place(tmp_path):
    lines = check(tmp_path, BROKEN).out.splitlines()
    assert "pair.mlir:3:23" in lines[0] and lines[1].index("%missing") == lines[2].index("^")


def test_colour_adds_nothing_but_colour_and_user_text_stays_text(tmp_path, monkeypatch):
    text = WRONG.replace("@src_bad", '@"src_[red]\\1B[2J:x:"').replace("@tgt_bad", '@"tgt_[red]\\1B[2J:x:"')
    plain = check(tmp_path, text).out
    assert "@src_[red]\\x1b[2J:x:" in plain and "\x1b" not in plain
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    pieces = check(tmp_path, text).out.split("\x1b[")
    assert len(pieces) > 1
    bare = pieces[0] + "".join(piece.partition("m")[2] for piece in pieces[1:])
    assert [line.rstrip() for line in bare.splitlines()] == plain.splitlines()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--timeout", "0"], "above 0"),
        (["--timeout", "nan"], "above 0"),
        (["--jobs", "0"], "from 1 to"),
        (["--opt-timeout", "1e300"], "at most"),
        (["--index-width", "16"], "invalid choice"),
        (["--plugin", "missing.py"], "no such Python file"),
        (["--function", "g"], "there is no function @g"),
        (["--update-baseline"], "needs --baseline"),
        (["missing.mlir"], "cannot read missing.mlir"),
        (["."], "cannot read ."),
    ],
)
def test_bad_arguments(tmp_path, options, message):
    done = check(tmp_path, RIGHT, *options)
    assert done.code == 2 and message in done.err + done.out


def test_a_file_that_is_not_text_still_gives_one_json_document(tmp_path):
    (tmp_path / "a.mlirbc").write_bytes(b"ML\xefR\x00")
    done = foldproof("check", tmp_path / "a.mlirbc", "--json")
    assert done.code == 2 and "not UTF-8" in done.results[0]["reason"]


def test_utf_16_without_a_mark_is_refused(tmp_path):
    (tmp_path / "a.mlir").write_text(RIGHT, encoding="utf-16-le")
    done = foldproof("check", tmp_path / "a.mlir")
    assert done.code == 2 and "not UTF-8" in done.err


@pytest.mark.parametrize("closing", ["<&-", ">&-"])
def test_a_closed_stream_is_an_error(closing):
    done = subprocess.run(["sh", "-c", f'"$@" {closing}', "sh", *COMMAND, "check", "-"], capture_output=True, text=True)
    assert done.returncode == 2 and done.stderr.startswith("error: ") and "internal" not in done.stderr


def test_a_plugin_can_neither_end_the_run_nor_print_into_the_report(tmp_path):
    done = check(tmp_path, WRONG, "--json", "--plugin", write(tmp_path / "p.py", "print('hi')\nraise SystemExit(0)"))
    assert done.code == 2 and "SystemExit" in done.results[0]["reason"]


def test_keep_saves_each_target(tmp_path):
    assert check(tmp_path, RIGHT + WRONG, "--keep", tmp_path / "kept").code == 1
    assert sorted(file.parent.name for file in tmp_path.glob("kept/*/target.mlir")) == ["1-src", "2-src_bad"]


def test_standard_input_as_windows_saves_it_and_json_without_rich():
    command = [COMMAND[0], "-X", "importtime", *COMMAND[1:], "check", "-", "--json"]
    done = subprocess.run(command, input=("\ufeff" + WRONG.replace("\n", "\r\n")).encode(), capture_output=True)
    [result] = json.loads(done.stdout)["results"]
    assert (done.returncode, result["file"], result["verdict"]) == (1, "<stdin>", "refuted")
    assert b" rich" not in done.stderr and b" sympy" not in done.stderr


def signalled(tmp_path, number):
    """Send a signal to a run whose second check hangs. Returns its exit code, its output and the worker's id."""
    plugin = f"""
import os, pathlib, time
from foldproof.semantics.registry import op

@op("x.hang")
def hang(run, op):
    print("what a plug-in prints stays out of the report")
    pathlib.Path({str(tmp_path)!r}, f"{{os.getpid()}}.pid").touch()
    time.sleep(600)
"""
    hanging = 'func.func @src_h() {\n"x.hang"() : () -> ()\nreturn\n}\nfunc.func @tgt_h() {\nreturn\n}\n'
    files = write(tmp_path / "pair.mlir", RIGHT, hanging), "--plugin", write(tmp_path / "plugin.py", plugin)
    command = [*COMMAND, "check", *files, "--json", "--jobs", "1", "--timeout", "100"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        [marker] = wait_until(lambda: list(tmp_path.glob("*.pid")))
        process.send_signal(number)
        out, err = process.communicate(timeout=60)
    return process.returncode, out, err, int(marker.stem)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a busy worker ends only at its deadline")
def test_a_busy_worker_does_not_outlive_a_killed_run(tmp_path):
    *_, worker = signalled(tmp_path, signal.SIGKILL)
    assert wait_until(lambda: not is_running(worker))


def test_ctrl_c_prints_what_is_done_and_leaves_no_process(tmp_path):
    code, out, err, worker = signalled(tmp_path, signal.SIGINT)
    results = json.loads(out)["results"]
    assert [(each["verdict"], each["reason"]) for each in results] == [("proved", ""), ("unknown", "interrupted")]
    assert code == 130 and b"Traceback" not in err and not is_running(worker)


def test_a_baseline_fails_only_on_new_refutations(tmp_path, monkeypatch):
    baseline = ["--baseline", tmp_path / "known.json"]
    assert "cannot read" in check(tmp_path, WRONG, *baseline).err
    assert check(tmp_path, RIGHT + WRONG, *baseline, "--update-baseline").code == 0
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "pair.mlir", "// moved down\n", WRONG)
    known = foldproof("check", "pair.mlir", "--baseline", "known.json")
    assert known.code == 0 and "in the baseline" in known.out
    assert check(tmp_path, WRONG + WRONG.replace("_bad", "_new"), *baseline).code == 1
    assert check(tmp_path, WRONG + "// -----\n" + WRONG, *baseline).code == 1
    fixed = WRONG.replace("subi %x, %c", "addi %c, %x")
    assert "would drop @src_bad" in check(tmp_path, fixed, *baseline).err
    check(tmp_path, fixed, *baseline, "--update-baseline")
    assert check(tmp_path, WRONG, *baseline).code == 1


@pytest.mark.parametrize("text", ["", "[]", '{"version": 2}', '{"version": 1, "refuted": [{}]}'])
def test_a_file_that_is_no_baseline_is_refused_and_left_alone(tmp_path, text):
    file = write(tmp_path / "known.json", text)
    done = check(tmp_path, WRONG, "--baseline", file, "--update-baseline")
    assert done.code == 2 and "known.json" in done.err and file.read_text() == text
