"""Buffers, views, aliasing, and what a caller or a callee can see."""

import itertools
import random

import pytest
from support import check, check_pass, function, run

from foldproof.semantics.program import Function
from foldproof.validator.evaluate import evaluate
from foldproof.validator.options import Options
from foldproof.validator.validate import validate

M = "memref<4xi8>"


def f(body, arguments=f"%a: {M}, %b: {M}, %x: i8, %i: index", results="i8", around=""):
    return f"""{around}
      func.func private @g({M})
      func.func private @h()
      func.func @f({arguments}) -> ({results}) {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %one = arith.constant 1 : i8
        {body}
      }}"""


def store(value, memref, index="%c0"):
    return f"memref.store {value}, {memref}[{index}] : {M}\n"


def loaded(memref, index="%c0"):
    return f"%r = memref.load {memref}[{index}] : {M}\n return %r : i8"


X = "return %x : i8"
LOCAL = f"%l = memref.alloc() : {M}\n"
CALL, OTHER_CALL = f"func.call @g(%l) : ({M}) -> ()\n", "func.call @h() : () -> ()\n"
PAIRS = {
    "forwarding": (store("%x", "%a") + loaded("%a"), store("%x", "%a") + X, None),
    "forwarding past another cell": (
        store("%x", "%a") + store("%one", "%a", "%i") + loaded("%a"),
        store("%x", "%a") + store("%one", "%a", "%i") + X,
        "value",
    ),
    "a local buffer goes": (LOCAL + store("%x", "%l") + loaded("%l"), X, None),
    "uninitialised cells are poison": (X, LOCAL + loaded("%l"), "poison"),
    "a load out of bounds": (X, f"%u = memref.load %a[%i] : {M}\n" + X, "ub"),
    "use after free": (X, LOCAL + store("%x", "%l") + f"memref.dealloc %l : {M}\n" + loaded("%l"), "ub"),
    "a double free": (X, LOCAL + f"memref.dealloc %l : {M}\n" * 2 + X, "ub"),
    "freeing the stack": (X, f"%l = memref.alloca() : {M}\n memref.dealloc %l : {M}\n" + X, "ub"),
    "freeing an argument is visible": (X, f"memref.dealloc %a : {M}\n" + X, "value"),
    "a call cannot reach a local": (LOCAL + store("%x", "%l") + OTHER_CALL + loaded("%l"), OTHER_CALL + X, None),
    "a call may write an argument": (
        store("%x", "%a") + OTHER_CALL + loaded("%a"),
        store("%x", "%a") + OTHER_CALL + X,
        "value",
    ),
    "a call sees what it is passed": (
        LOCAL + store("%x", "%l") + CALL + X,
        LOCAL + store("%one", "%l") + CALL + X,
        "effect",
    ),
    "a later call may write what escaped": (
        LOCAL + CALL + store("%x", "%l") + OTHER_CALL + loaded("%l"),
        LOCAL + CALL + store("%x", "%l") + OTHER_CALL + X,
        "value",
    ),
    "a dead store": (store("%one", "%a") + store("%x", "%a") + X, store("%x", "%a") + X, None),
}


@pytest.mark.parametrize("name", PAIRS)
def test_pair(name):
    source, target, kind = PAIRS[name]
    result = check(f(source), f(target))
    assert (result.verdict, result.counterexample and result.counterexample.kind) == (
        "refuted" if kind else "proved",
        kind,
    )


def test_arguments_may_alias_unless_ruled_out():
    stores = store("%x", "%a") + store("%one", "%b", "%c1")
    source, target = stores + loaded("%a"), stores + X
    found = check(f(source), f(target)).counterexample
    assert found.environment == {"%arg1 aliases %arg0": "starting -1 elements after it"}
    assert found.switches == ["--no-aliased-inputs"]
    unique = f"%a: {M} {{llvm.noalias}}, %b: {M}, %x: i8"
    assert check(f(source, unique), f(target, unique)).verdict == "proved"
    promise = f"%d:2 = memref.distinct_objects %a, %b : {M}, {M}\n"
    assert check(f(promise + source), f(target)).verdict == "proved"


@pytest.mark.parametrize(("constant", "verdict"), [("constant", "proved"), ("", "refuted")])
def test_only_a_constant_global_keeps_its_initial_value(constant, verdict):
    table = f'memref.global "private" {constant} @t : {M} = dense<[1, 2, 3, 4]>'
    source = f(f"%t = memref.get_global @t : {M}\n" + loaded("%t"), around=table)
    assert check(source, f("return %one : i8", around=table)).verdict == verdict


def test_a_returned_view_must_show_the_same_cells():
    type = "memref<2xi8, strided<[1], offset: ?>>"

    def returning(memref, offset):
        return f(f"%v = memref.subview {memref}[{offset}] [2] [1] : {M} to {type}\n return %v : {type}", results=type)

    assert check_pass(returning("%a", "%c1"), "--canonicalize").verdict == "proved"
    assert check_pass(returning("%a", "%i"), "--expand-strided-metadata").verdict == "proved"
    assert check(returning("%a", "%c1"), returning("%a", "%c0")).verdict == "refuted"
    assert check(returning("%a", "%c1"), returning("%b", "%c1")).verdict == "refuted"


VIEWS = """
  func.func @f(%a: memref<4x6xi8>, %i: index, %j: index) -> i8 {
    %e = memref.expand_shape %a [[0], [1, 2]] output_shape [4, 2, 3] : memref<4x6xi8> into memref<4x2x3xi8>
    %c = memref.collapse_shape %e [[0, 1], [2]] : memref<4x2x3xi8> into memref<8x3xi8>
    %s = memref.subview %c[1, 1] [3, 2] [2, 1] : memref<8x3xi8> to memref<3x2xi8, strided<[6, 1], offset: 4>>
    %r = memref.load %s[%i, %j] : memref<3x2xi8, strided<[6, 1], offset: 4>>
    return %r : i8
  }"""


@pytest.mark.parametrize("flag", ["--fold-memref-alias-ops", "--expand-strided-metadata"])
def test_views_compose(flag):
    counting = str([[6 * row + column for column in range(6)] for row in range(4)])
    assert run(VIEWS, counting, 2, 1).values == ["17"]
    assert "out of bounds" in run(VIEWS, counting, 0, 2).ub
    assert check_pass(VIEWS, flag).verdict == "proved"


@pytest.mark.parametrize("option", ["", "=bufferize-function-boundaries"])
def test_bufferization(option):
    source = """
      func.func @f(%t: tensor<?xi8>, %i: index, %x: i8) -> (tensor<?xi8>, i8) {
        %u = tensor.insert %x into %t[%i] : tensor<?xi8>
        %old = tensor.extract %t[%i] : tensor<?xi8>
        return %u, %old : tensor<?xi8>, i8
      }"""
    assert check_pass(source, f"--one-shot-bufferize{option}").verdict == "proved"
    in_place = """
      func.func @f(%t: memref<?xi8>, %i: index, %x: i8) -> (memref<?xi8>, i8) {
        memref.store %x, %t[%i] : memref<?xi8>
        %old = memref.load %t[%i] : memref<?xi8>
        return %t, %old : memref<?xi8>, i8
      }"""
    assert check(source, in_place).verdict == "refuted"


def random_statements(rng):
    def place():
        return f"%{rng.choice('pq')}[%c{rng.randrange(2)}] : memref<2xi1, strided<[?], offset: ?>>"

    return [
        rng.choice([f"%v{n} = memref.load {place()}\n memref.store %v{n}, {place()}", f"memref.store %true, {place()}"])
        for n in range(3)
    ]


def with_views(name, statements, stride):
    view = "memref<3xi1> to memref<2xi1, strided<[?], offset: ?>>"
    return f"""
      func.func @{name}(%a: memref<3xi1>, %shift: i1) {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %stride = arith.constant {stride} : index
        %true = arith.constant true
        %offset = arith.index_castui %shift : i1 to index
        %p = memref.subview %a[%offset] [2] [%c1] : {view}
        %q = memref.subview %a[%c{int(stride < 0)}] [2] [%stride] : {view}
        {chr(10).join(statements)}
        return
      }}"""


def test_verdicts_on_aliasing_views_agree_with_exhaustive_runs():
    rng, texts, verdicts = random.Random(0), [], set()
    for number in range(25):
        statements, stride = random_statements(rng), rng.choice([1, 2, -1])
        texts += [
            with_views(f"s{number}", statements, stride),
            with_views(f"t{number}", rng.sample(statements, 3), stride),
        ]
    scope = function("".join(texts), "s0").scope
    for number in range(25):
        pair = [Function(scope.symbols[f"{side}{number}"], scope) for side in "st"]
        same = True
        for *cells, shift in itertools.product((0, 1), repeat=4):
            before, after = (evaluate(g, [str(cells), str(shift)], Options()).memory.popitem()[1] for g in pair)
            same &= before == after
        verdicts.add(verdict := validate(*pair, Options(poison_inputs=False, timeout=60)).verdict)
        assert verdict == ("proved" if same else "refuted"), texts[2 * number : 2 * number + 2]
    assert verdicts == {"proved", "refuted"}


@pytest.mark.parametrize(("visibility", "verdict"), [('"private"', "proved"), ("", "unsupported")])
def test_only_a_private_global_may_go(visibility, verdict):
    storing = f"%t = memref.get_global @t : {M}\n" + store("%x", "%t") + X
    assert check(f(storing, around=f"memref.global {visibility} @t : {M} = uninitialized"), f(X)).verdict == verdict


def test_an_overlap_matters_when_a_later_trip_reads_what_an_earlier_one_wrote():
    def filling(before, inside):
        loop = f"scf.for %k = %c0 to %i step %c1 {{\n{inside}\n{store('%v', '%b', '%k')}}}\n"
        return f(before + loop + X)

    reading = f"%u = memref.load %a[%c0] : {M}\n%v = arith.addi %u, %one : i8\n"
    assert check(filling("", reading), filling(reading, ""), aliased_inputs=False).verdict == "proved"
    assert check(filling("", reading), filling(reading, "")).verdict == "refuted"
