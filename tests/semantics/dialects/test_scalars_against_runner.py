"""Every scalar op of arith, index, math and llvm gives what real execution gives, wherever it is defined."""

import itertools
import random
import re
from functools import cache

import float_samples
import pytest
import runner
from support import opt

from foldproof.semantics import registry
from foldproof.semantics import terms as t
from foldproof.semantics.dialects.arith import floats, integers
from foldproof.semantics.ir.reader import read
from foldproof.semantics.program import Function, Scope
from foldproof.semantics.run import TARGET, Dead, Run
from foldproof.semantics.settings import Settings
from foldproof.semantics.terms.float_formats import F32, FORMATS
from foldproof.semantics.terms.float_functions import UNARY
from foldproof.semantics.values import Scalar
from foldproof.semantics.world import World

INTEGERS = ("i1", "i8", "i13", "i64")
FLOATS = ("f16", "bf16", "f32", "f64")
SPAN = {"math.fpowi": 16, "llvm.intr.powi": 16} | dict.fromkeys(
    (f"math.{name}" for name in (*UNARY, "atan2", "powf", "sincos")), 3
)
"""How many floats away from the correctly rounded one a library's answer may lie."""
FLOAT_FREE_OF_ZERO_SIGN = ("arith.minnumf", "arith.maxnumf")
NEVER_LOWERED = {"math.isinf": 0b1000000100, "math.isnormal": 0b0100001000}
"""Ops that MLIR cannot lower to LLVM, with the classes that LLVM's own test takes for them."""
KEEP_NAN_BITS = ("arith.negf", "math.absf", "math.copysign", "arith.bitcast", "arith.select")


def same(names, types, arity, suffix=""):
    """Ops written `name %a, %b suffix : type`, whose operands and result have that type."""
    for name, type in itertools.product(names, types):
        yield f"%r = {name} {', '.join(('%a', '%b', '%c')[:arity])} {suffix} : {type}", [type] * arity, [type]


def casts(name, pairs, suffix=""):
    for source, target in pairs:
        yield f"%r = {name} %a {suffix} : {source} to {target}", [source], [target]


def named(dialect, names):
    return [f"{dialect}.{name}" for name in names.split()]


def arith_integers():
    plain = "addi subi muli andi ori xori minsi maxsi minui maxui shli shrui shrsi divui divsi remui remsi"
    yield from same(named("arith", f"{plain} ceildivui ceildivsi floordivsi"), (*INTEGERS, "index"), 2)
    for flag in ("overflow<nsw>", "overflow<nuw>"):
        yield from same(named("arith", "addi subi muli shli"), ["i8"], 2, flag)
        yield from casts("arith.trunci", [("i13", "i8")], flag)
    yield from same(named("arith", "divui divsi shrui shrsi"), ["i8"], 2, "exact")
    for type in INTEGERS:
        for predicate in integers.PREDICATES:
            yield f"%r = arith.cmpi {predicate}, %a, %b : {type}", [type] * 2, ["i1"]
        yield f"%r, %s = arith.addui_extended %a, %b : {type}, i1", [type] * 2, [type, "i1"]
        yield f"%r, %s = arith.mulsi_extended %a, %b : {type}", [type] * 2, [type] * 2
        yield f"%r, %s = arith.mului_extended %a, %b : {type}", [type] * 2, [type] * 2
        yield f"%r = arith.select %a, %b, %c : {type}", ["i1", type, type], [type]
        for name in ("arith.index_cast", "arith.index_castui", "index.casts", "index.castu"):
            yield from casts(name, [(type, "index"), ("index", type)])
    for narrow, wide in itertools.combinations(INTEGERS, 2):
        yield from casts("arith.extui", [(narrow, wide)])
        yield from casts("arith.extsi", [(narrow, wide)])
        yield from casts("arith.trunci", [(wide, narrow)])
    yield "%r = arith.constant -3 : i13", [], ["i13"]


def index_ops():
    names = "add sub mul and or xor mins maxs minu maxu shl shrs shru divs divu rems remu ceildivs ceildivu floordivs"
    for name in named("index", names):
        yield f"%r = {name} %a, %b", ["index"] * 2, ["index"]
    for predicate in integers.PREDICATES:
        yield f"%r = index.cmp {predicate}(%a, %b)", ["index"] * 2, ["i1"]
    yield "%r = index.sizeof", [], ["index"]
    yield "%r = index.constant -5", [], ["index"]
    yield "%r = index.bool.constant true", [], ["i1"]


def arith_floats():
    yield from same(named("arith", "addf subf mulf divf remf minimumf maximumf minnumf maxnumf"), FLOATS, 2)
    yield from same(["arith.negf"], ("f32", "f64"), 1)
    for predicate, type in itertools.product(floats.PREDICATES, ("f16", "f64")):
        yield f"%r = arith.cmpf {predicate}, %a, %b : {type}", [type] * 2, ["i1"]
    for narrow, wide in (("f16", "f32"), ("bf16", "f32"), ("f16", "f64"), ("f32", "f64")):
        yield from casts("arith.extf", [(narrow, wide)])
        yield from casts("arith.truncf", [(wide, narrow)])
    for integer, type in itertools.product(INTEGERS, ("f16", "f32", "f64")):
        for sign in "su":
            yield from casts(f"arith.{sign}itofp", [(integer, type)])
            yield from casts(f"arith.fpto{sign}i", [(type, integer)])
    yield from casts("arith.bitcast", [("f64", "i64"), ("i64", "f64")])


def math_ops():
    yield from same(named("math", "absi ctlz cttz ctpop"), INTEGERS, 1)
    yield from same(["math.ipowi"], ("i8", "i64"), 2)
    yield from same(named("math", "ceil floor trunc round roundeven sqrt"), FLOATS, 1)
    yield from same([f"math.{name}" for name in ("absf", "rsqrt", *sorted(UNARY))], ("f32", "f64"), 1)
    yield from same(named("math", "copysign atan2 powf"), ("f32", "f64"), 2)
    yield from same(["math.fma"], ("f32", "f64"), 3)
    for name, type in itertools.product(named("math", "isnan isinf isfinite isnormal"), ("f32", "f64")):
        yield f"%r = {name} %a : {type}", [type], ["i1"]
    yield "%r, %s = math.sincos %a : f32", ["f32"], ["f32"] * 2
    yield "%r = math.fpowi %a, %b : f32, i32", ["f32", "i32"], ["f32"]


def llvm_intrinsics():
    def intrinsic(name, types, result, attributes=""):
        operands = ", ".join(("%a", "%b", "%c")[: len(types)])
        return f'%r = "llvm.intr.{name}"({operands}) {attributes} : ({", ".join(types)}) -> {result}', types, [result]

    for type in ("i8", "i13"):
        yield from (intrinsic(f"{sign}{name}.sat", [type] * 2, type) for sign in "su" for name in ("add", "sub", "shl"))
        yield from (intrinsic(name, [type] * 3, type) for name in ("fshl", "fshr"))
        yield from (intrinsic(name, [type] * 2, "i8") for name in ("scmp", "ucmp"))
        yield intrinsic("bitreverse", [type], type)
    yield intrinsic("bswap", ["i64"], "i64")
    yield from (intrinsic("is.fpclass", ["f32"], "i1", f"<{{bit = {1 << bit} : i32}}>") for bit in range(10))
    for name in ("sadd", "uadd", "ssub", "usub", "smul", "umul"):
        struct = "!llvm.struct<(i8, i1)>"
        lines = intrinsic(f"{name}.with.overflow", ["i8"] * 2, struct)[0].replace("%r", "%p")
        lines += f" %r = llvm.extractvalue %p[0] : {struct} %s = llvm.extractvalue %p[1] : {struct}"
        yield lines, ["i8"] * 2, ["i8", "i1"]


def expanded_ops():
    yield "%r = math.clampf %a to [%b, %c] : f32", ["f32"] * 3, ["f32"]
    yield "%r = arith.scaling_extf %a, %b : f16, f32 to f32", ["f16", "f32"], ["f32"]
    yield "%r = arith.scaling_truncf %a, %b : f32, f32 to f16", ["f32", "f32"], ["f16"]


FAMILIES = (arith_integers, index_ops, arith_floats, math_ops, llvm_intrinsics, expanded_ops)
EXPAND = ("--math-expand-ops=ops=clampf", "--arith-expand=include-f8e8m0=true")


def name_of(line):
    return re.search(r'= "?([\w.]+)', line)[1]


@cache
def inputs(types):
    generator = random.Random(0)
    if types and len(set(types)) == 1 and types[0] in FORMATS:
        return float_samples.rows(FORMATS[types[0]], len(types), 60)

    def values(type):
        if type in FORMATS:
            return float_samples.samples(FORMATS[type], 20)
        width = runner.width(type)
        half = 1 << width - 1
        edges = [0, 1, -1, 2, half, half - 1, half + 1, -2, 3, 7, -7, width - 1]
        return [value % (1 << width) for value in (*edges, *(generator.getrandbits(width) for _ in range(12)))]

    columns = [values(type) for type in types]
    corners = itertools.product(*(column[: (0, 24, 7, 3)[len(types)]] for column in columns))
    return list(dict.fromkeys([*corners, *(tuple(map(generator.choice, columns)) for _ in range(50))]))


def ours(function, row):
    """The results, or None where they are not defined."""
    run = Run(World(Settings(), 64, model=t.Model()), TARGET, function, fixed_choices=True)
    arguments = [
        Scalar(t.const(bits, run.width(given.type))) for given, bits in zip(function.arguments, row, strict=True)
    ]
    try:
        values = run.region(function.op.regions[0], arguments)
    except Dead:
        return None
    if run.ub or any(value.poison is t.TRUE for value in values):
        return None
    return tuple(value.bits.value for value in values)


def is_comparable(name, types, row):
    """Leaves out the inputs that MLIR's own lowering gets wrong (see docs/findings)."""
    if name in ("index.ceildivs", "index.floordivs"):
        return row[0] not in (1 << 63, (1 << 63) - 1, (1 << 63) + 1)
    if name in ("math.expm1", "math.log1p"):
        return abs(FORMATS[types[0]].to_float(row[0])) >= 1
    if name == "math.clampf":
        return not F32.to_float(row[0]) <= F32.to_float(row[2])
    if name.startswith("arith.scaling"):
        return 0 < row[1] & F32.magnitude_mask < F32.infinity and row[1] % (1 << 23) < 1 << 22 and row[1] >> 23 & 255
    if name == "math.fpowi":
        return abs(t.to_signed(row[1], 32)) < 8 and 0.1 < abs(FORMATS[types[0]].to_float(row[0])) < 10
    return True


def agree(name, type, a, b):
    if a == b or type not in FORMATS or name in KEEP_NAN_BITS:
        return a == b
    format = FORMATS[type]
    if format.is_nan(a) or format.is_nan(b):
        return format.is_nan(a) and format.is_nan(b)
    if type == "bf16" and a & format.infinity == 0 == b & format.magnitude_mask:
        return True  # Processors that round to bf16 themselves flush subnormals to zero.
    return (name in FLOAT_FREE_OF_ZERO_SIGN and (a | b) == format.sign_mask) or abs(a - b) <= SPAN.get(name, 0)


@pytest.mark.parametrize("family", FAMILIES)
def test_ops_agree_with_real_execution(family):
    cases = {f"f{number}": case for number, case in enumerate(family())}
    text = ""
    for key, (line, types, results) in cases.items():
        arguments = ", ".join(f"%{name}: {type}" for name, type in zip("abc", types, strict=False))
        returned = f"{', '.join(('%r', '%s')[: len(results)])} : {', '.join(results)}"
        text += f"func.func @{key}({arguments}) -> ({', '.join(results)}) {{ {line} return {returned} }}\n"
    scope = Scope(read(opt(text), "ops.mlir").module)
    expected = {}
    for key, (line, types, _) in cases.items():
        function = Function(scope.symbols[key], scope)
        rows = (row for row in inputs(tuple(types)) if is_comparable(name_of(line), types, row))
        expected[key] = {row: values for row in rows if (values := ours(function, row)) is not None}
        assert expected[key], line
    for name, classes in NEVER_LOWERED.items():
        text = re.sub(
            rf"{name} %a : (\w+)", rf'"llvm.intr.is.fpclass"(%a) <{{bit = {classes} : i32}}> : (\1) -> i1', text
        )
    calls = {key: (*case[1:], list(expected[key])) for key, case in cases.items()}
    real = runner.results(text, calls, *(EXPAND if family is expanded_ops else ()))
    wrong = [
        (line, [hex(value) for value in row], hex(a), hex(b))
        for key, (line, _, results) in cases.items()
        for (row, values), theirs in zip(expected[key].items(), real[key], strict=True)
        for type, a, b in zip(results, values, theirs, strict=True)
        if not agree(name_of(line), type, a, b)
    ]
    assert not wrong, "\n".join(map(str, {case[0]: case for case in wrong}.values()))


def test_every_op_is_compared():
    compared = {name_of(line) for family in FAMILIES for line, _, _ in family()}
    ours = {name for name in registry.supported() if name.partition(".")[0] in ("arith", "index", "math")}
    assert ours <= compared
