"""Control flow, affine expressions and printing give what mlir-runner gives."""

from itertools import product
from random import Random

import runner
from random_control import LOOP_FORMS, Writer, program
from support import function, opt

from foldproof.validator.evaluate import evaluate
from foldproof.validator.options import Options


def agree(functions, type, width, rows):
    """Compare each function on the rows where it is defined, and give the number of those."""
    text = "\n".join(functions.values())
    generic, calls, ours = opt(text), {}, {}
    for name in functions:
        subject = function(generic, name)
        runs = {row: evaluate(subject, list(map(str, row)), Options(index_width=64)).values for row in rows}
        if defined := {row: values for row, values in runs.items() if values not in ([], ["poison"])}:
            calls[name] = [type] * 2, [type], list(defined)
            ours[name] = [(int(value) % (1 << width),) for (value,) in defined.values()]
    assert runner.results(text, calls) == ours
    return sum(map(len, ours.values()))


def test_random_loops_and_branches():
    texts = (Writer(8, LOOP_FORMS[:4], seed).function(program(Random(seed))) for seed in range(30))
    quiet = [text for text in texts if "vector.print" not in text and "cf.assert" not in text]
    functions = {f"f{number}": text.replace("@f", f"@f{number}") for number, text in enumerate(quiet)}
    assert agree(functions, "i8", 8, [(1, 5), (2, 7), (3, -1), (1, 0)]) > 30


AFFINE = [
    *(f"%r = affine.apply affine_map<(a)[b] -> (a {op} b)>(%x)[%y]" for op in ("floordiv", "ceildiv", "mod")),
    *(f"%r = affine.apply affine_map<(a, b) -> ((a - b * 3) {op} 4)>(%x, %y)" for op in ("floordiv", "ceildiv", "mod")),
    *(f"%r = affine.{op} affine_map<(a, b) -> (a, b - 1, 2)>(%x, %y)" for op in ("min", "max")),
    "%r = affine.linearize_index [%x, %y, %x] by (3, %y) : index",
    "%q, %r, %s = affine.delinearize_index %x into (2, %y) : index, index, index",
    "%r, %q = affine.delinearize_index %x into (4, %y) : index, index",
    """%r = affine.if affine_set<(a, b) : (a - b >= 0, a mod 2 == 0)>(%x, %y) -> index { affine.yield %x : index }
       else { affine.yield %y : index }""",
    """%r = affine.for %i = max affine_map<()[a] -> (a, -5)>()[%x] to %y step 2 iter_args(%s = %x) -> index {
         %t = arith.addi %s, %i : index
         affine.yield %t : index }""",
    *(
        f"""%n = affine.parallel (%i, %j) = (symbol(%x), 1) to (symbol(%y), 3) reduce ("{kind}") -> i64 {{
              %s = arith.addi %i, %j : index
              %t = arith.index_cast %s : index to i64
              affine.yield %t : i64 }}
            %r = arith.index_cast %n : i64 to index"""
        for kind in ("addi", "muli", "andi", "ori")
    ),
    "%r = scf.index_switch %x -> index case 8 { scf.yield %x : index } default { scf.yield %y : index }",
]


def test_affine_ops():
    functions = {
        f"f{number}": f"func.func @f{number}(%x: index, %y: index) -> index {{\n{body}\nreturn %r : index\n}}"
        for number, body in enumerate(AFFINE)
    }
    assert agree(functions, "index", 64, list(product((-7, -4, 0, 3, 8), (1, 3, 4)))) > 250


PRINTED = {
    "i1": ["true"],
    "i8": ["-3"],
    "i64": ["-9223372036854775808"],
    "index": ["-1"],
    "f32": ["1.5", "-0.0", "1.0e10", "0.1", "0x7F800000", "0x7FC00000", "0xFFC00000", "1234567.0"],
    "f64": ["1.0e-7"],
    "f16": ["0.333"],
    "bf16": ["3.14"],
    "vector<f32>": ["dense<2.0>"],
    "vector<3xi1>": ["dense<[true, false, true]>"],
    "vector<2x2xi4>": ["dense<[[1, -2], [3, 4]]>"],
}


def test_what_is_printed():
    constants = [(type, value) for type, values in PRINTED.items() for value in values]
    lines = [
        f"%v{n} = arith.constant {value} {'' if type == 'i1' else ': ' + type}\nvector.print %v{n} : {type}"
        for n, (type, value) in enumerate(constants)
    ]
    lines += ['vector.print str "text\\n"', "vector.print %v1 : i8 punctuation <no_punctuation>"]
    lines += [f"vector.print punctuation <{mark}>" for mark in ("open", "comma", "close", "newline")]
    module = "func.func @main() {\n" + "\n".join(lines) + "\nreturn\n}"
    assert evaluate(function(module, "main"), [], Options()).output == runner.printed(module)
