"""What a run cannot show: poison, undefined behaviour and any size. Each right pair has a wrong twin."""

from math import prod

import pytest
from support import check, function, run

from foldproof.semantics import terms as t
from foldproof.semantics.inputs import shape_of
from foldproof.semantics.run import SOURCE, Run
from foldproof.semantics.settings import Settings
from foldproof.semantics.values import Scalar, Shaped, count, indices, linearize
from foldproof.semantics.world import World

CONSTANTS = "\n".join(f"%c{value} = arith.constant {value} : index" for value in range(5))


def f(signature, body):
    """A function that returns %r, if it has a result."""
    result = signature.partition("->")[2]
    return f"func.func @f{signature} {{\n{CONSTANTS}\n{body}\nreturn {result and f'%r : {result}'}\n}}"


TWINS = {
    "insert then extract, at any index": (
        "(%v: vector<4xi8>, %x: i8, %i: index) -> i8",
        "%w = vector.insert %x, %v[%i] : i8 into vector<4xi8>\n%r = vector.extract %w[%i] : i8 from vector<4xi8>",
        "%r = arith.addi %x, %zero : i8",
        "%r = vector.extract %v[%i] : i8 from vector<4xi8>",
    ),
    "-1 in a shuffle poisons one lane": (
        "(%v: vector<2xi8>) -> vector<2xi8>",
        "%r = vector.shuffle %v, %v [-1, 3] : vector<2xi8>, vector<2xi8>",
        "%r = vector.shuffle %v, %v [0, 1] : vector<2xi8>, vector<2xi8>",
        "%r = ub.poison : vector<2xi8>",
    ),
    "a bitcast spreads poison": (
        "(%v: vector<2xi8>) -> vector<2xi8>",
        "%r = vector.shape_cast %v : vector<2xi8> to vector<2xi8>",
        "%r = vector.shuffle %v, %v [2, 1] : vector<2xi8>, vector<2xi8>",
        """%w = vector.bitcast %v : vector<2xi8> to vector<1xi16>
        %r = vector.bitcast %w : vector<1xi16> to vector<2xi8>""",
    ),
    "a huge transpose": (
        "(%v: vector<4096x1x4096xi8>) -> vector<4096x4096x1xi8>",
        "%r = vector.transpose %v, [0, 2, 1] : vector<4096x1x4096xi8> to vector<4096x4096x1xi8>",
        "%r = vector.shape_cast %v : vector<4096x1x4096xi8> to vector<4096x4096x1xi8>",
        "%r = vector.transpose %v, [2, 0, 1] : vector<4096x1x4096xi8> to vector<4096x4096x1xi8>",
    ),
    "a scalable mask": (
        "() -> vector<[4]xi1>",
        "%r = vector.constant_mask [4] : vector<[4]xi1>",
        "%s = vector.vscale\n%n = arith.muli %s, %c4 : index\n%r = vector.create_mask %n : vector<[4]xi1>",
        "%r = vector.create_mask %c4 : vector<[4]xi1>",
    ),
    "a scalable part scales its position": (
        "(%v: vector<[4]xi8>) -> vector<[2]xi8>",
        "%r = vector.scalable.extract %v[2] : vector<[2]xi8> from vector<[4]xi8>",
        """%w = vector.shape_cast %v : vector<[4]xi8> to vector<2x[2]xi8>
        %r = vector.extract %w[1] : vector<[2]xi8> from vector<2x[2]xi8>""",
        "%r = vector.scalable.extract %v[0] : vector<[2]xi8> from vector<[4]xi8>",
    ),
    "a scalable interleave": (
        "(%a: vector<[2]xi8>, %b: vector<[2]xi8>) -> vector<[2]xi8>",
        "%r = vector.broadcast %b : vector<[2]xi8> to vector<[2]xi8>",
        """%w = vector.interleave %a, %b : vector<[2]xi8> -> vector<[4]xi8>
        %s, %r = vector.deinterleave %w : vector<[4]xi8> -> vector<[2]xi8>""",
        """%w = vector.interleave %a, %b : vector<[2]xi8> -> vector<[4]xi8>
        %r, %s = vector.deinterleave %w : vector<[4]xi8> -> vector<[2]xi8>""",
    ),
    "a masked reduction skips poison": (
        "(%v: vector<3xi8>, %x: i8) -> i8",
        """%w = vector.extract_strided_slice %v {offsets = [0], sizes = [2], strides = [1]}
          : vector<3xi8> to vector<2xi8>
        %r = vector.reduction <add>, %w, %x : vector<2xi8> into i8""",
        """%m = vector.constant_mask [2] : vector<3xi1>
        %r = vector.mask %m { vector.reduction <add>, %v, %x : vector<3xi8> into i8 } : vector<3xi1> -> i8""",
        """%k = arith.constant dense<[1, 1, 0]> : vector<3xi8>
        %w = arith.muli %v, %k : vector<3xi8>
        %r = vector.reduction <add>, %w, %x : vector<3xi8> into i8""",
    ),
    "a float reduction keeps its order": (
        "(%v: vector<2xf16>, %x: f16) -> f16",
        "%r = vector.reduction <add>, %v, %x : vector<2xf16> into f16",
        "%a, %b = vector.to_elements %v : vector<2xf16>\n%s = arith.addf %x, %a : f16\n%r = arith.addf %s, %b : f16",
        "%a, %b = vector.to_elements %v : vector<2xf16>\n%s = arith.addf %x, %b : f16\n%r = arith.addf %s, %a : f16",
    ),
    "a float multi_reduction may be reordered": (
        "(%v: vector<2xf16>, %x: f16) -> f16",
        "%r = vector.multi_reduction <add>, %v, %x [0] : vector<2xf16> to f16",
        "%a, %b = vector.to_elements %v : vector<2xf16>\n%s = arith.addf %x, %b : f16\n%r = arith.addf %s, %a : f16",
        "%a, %b = vector.to_elements %v : vector<2xf16>\n%r = arith.addf %a, %b : f16",
    ),
    "a contraction widens by sign": (
        "(%a: vector<2xi8>, %b: vector<2xi8>, %x: i16) -> i16",
        """%r = vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>,
          affine_map<(k) -> ()>],
        iterator_types = ["reduction"]} %a, %b, %x : vector<2xi8>, vector<2xi8> into i16""",
        *(
            f"""%p = arith.{cast} %a : vector<2xi8> to vector<2xi16>
            %q = arith.{cast} %b : vector<2xi8> to vector<2xi16>
            %s = arith.muli %p, %q : vector<2xi16>
            %r = vector.reduction <add>, %s, %x : vector<2xi16> into i16"""
            for cast in ("extsi", "extui")
        ),
    ),
    "a read past the end is a masked read": (
        "(%t: tensor<?xi8>, %x: i8) -> vector<[4]xi8>",
        "%r = vector.transfer_read %t[%c0], %x : tensor<?xi8>, vector<[4]xi8>",
        """%n = tensor.dim %t, %c0 : tensor<?xi8>
        %m = vector.create_mask %n : vector<[4]xi1>
        %r = vector.transfer_read %t[%c0], %x, %m {in_bounds = [true]} : tensor<?xi8>, vector<[4]xi8>""",
        "%r = vector.transfer_read %t[%c0], %x {in_bounds = [true]} : tensor<?xi8>, vector<[4]xi8>",
    ),
    "a passthru replaces the padding": (
        "(%t: tensor<4xi8>, %x: i8, %m: vector<4xi1>, %p: vector<4xi8>) -> vector<4xi8>",
        """%r = vector.mask %m, %p { vector.transfer_read %t[%c0], %x : tensor<4xi8>, vector<4xi8> }
          : vector<4xi1> -> vector<4xi8>""",
        """%v = vector.transfer_read %t[%c0], %x : tensor<4xi8>, vector<4xi8>
        %r = arith.select %m, %v, %p : vector<4xi1>, vector<4xi8>""",
        "%r = vector.transfer_read %t[%c0], %x, %m : tensor<4xi8>, vector<4xi8>",
    ),
    "a gather of consecutive lanes": (
        "(%b: memref<?xi8>, %i: index, %m: vector<4xi1>, %p: vector<4xi8>) -> vector<4xi8>",
        "%r = vector.maskedload %b[%i], %m, %p : memref<?xi8>, vector<4xi1>, vector<4xi8> into vector<4xi8>",
        """%s = vector.step : vector<4xindex>
        %r = vector.gather %b[%i][%s], %m, %p
          : memref<?xi8>, vector<4xindex>, vector<4xi1>, vector<4xi8> into vector<4xi8>""",
        """%v = vector.load %b[%i] : memref<?xi8>, vector<4xi8>
        %r = arith.select %m, %v, %p : vector<4xi1>, vector<4xi8>""",
    ),
    "a 2-D store is a store for each row": (
        "(%b: memref<?x?xi8>, %v: vector<2x3xi8>)",
        "vector.store %v, %b[%c1, %c2] : memref<?x?xi8>, vector<2x3xi8>",
        *(
            f"""%top = vector.extract %v[0] : vector<3xi8> from vector<2x3xi8>
            %bottom = vector.extract %v[1] : vector<3xi8> from vector<2x3xi8>
            vector.store %top, %b[{first}, %c2] : memref<?x?xi8>, vector<3xi8>
            vector.store %bottom, %b[{second}, %c2] : memref<?x?xi8>, vector<3xi8>"""
            for first, second in (("%c1", "%c2"), ("%c2", "%c1"))
        ),
    ),
    "a memref of vectors": (
        "(%b: memref<?xvector<2xi8>>, %p: vector<2xi8>) -> vector<2xi8>",
        """%v = vector.transfer_read %b[%c1], %p {in_bounds = [true]} : memref<?xvector<2xi8>>, vector<2x2xi8>
        %r = vector.extract %v[1] : vector<2xi8> from vector<2x2xi8>""",
        "%r = vector.load %b[%c2] : memref<?xvector<2xi8>>, vector<2xi8>",
        "%r = vector.load %b[%c1] : memref<?xvector<2xi8>>, vector<2xi8>",
    ),
}


@pytest.mark.parametrize("name", TWINS)
def test_twins(name):
    signature, *bodies = TWINS[name]
    source, right, wrong = (f(signature, "%zero = arith.constant 0 : i8\n" + body) for body in bodies)
    assert check(source, right).verdict == "proved"
    assert check(source, wrong).verdict == "refuted"


READ = "(%t: tensor<2x3xi8>, %i: index, %j: index, %m: vector<2xi1>) -> vector<2xi8>"


@pytest.mark.parametrize(
    ("attributes", "arguments", "outcome"),
    [
        ("", (1, 2, "[true, true]"), "[6, 9]"),
        ("", (1, 7, "[true, true]"), "[9, 9]"),
        ("", (2, 0, "[true, true]"), "out of bounds"),
        ("", (2, 0, "[false, false]"), "[9, 9]"),
        ("", (0, -1, "[true, true]"), "out of bounds"),
        ("", (0, -1, "[false, true]"), "[9, 1]"),
        ("", (0, 0, "[true, poison]"), "mask is poison"),
        ("", ("poison", 0, "[false, true]"), "index is poison"),
        ("", ("poison", 0, "[false, false]"), "[9, 9]"),
        ("{in_bounds = [true]}", (1, 2, "[true, true]"), "out of bounds"),
        ("{in_bounds = [true]}", (1, 2, "[true, false]"), "[6, 9]"),
    ],
)
def test_only_lanes_that_are_on_can_be_out_of_bounds(attributes, arguments, outcome):
    body = f"""%pad = arith.constant 9 : i8
        %r = vector.transfer_read %t[%i, %j], %pad, %m {attributes} : tensor<2x3xi8>, vector<2xi8>"""
    done = run(f(READ, body), "[[1, 2, 3], [4, 5, 6]]", *arguments)
    assert outcome in (done.ub or done.values[0])


@pytest.mark.parametrize("in_bounds", ["true, true", "true, false", "false, false"])
def test_a_mask_from_bounds_has_the_ub_of_any_other_mask(in_bounds):
    def program(mask):
        return f(
            "(%t: tensor<?x?x?xi8>, %i: index, %j: index, %k: index, %p: index, %q: index, %x: i8)",
            f"""%box = vector.create_mask %p, %q : vector<2x3xi1>
            %copy = vector.shape_cast %box : vector<2x3xi1> to vector<2x3xi1>
            %v = vector.transfer_read %t[%i, %j, %k], %x, {mask}
              {{in_bounds = [{in_bounds}], permutation_map = affine_map<(i, j, k) -> (k, i)>}}
              : tensor<?x?x?xi8>, vector<3x2xi8>""",
        )

    assert check(program("%box"), program("%copy"), index_width=32).verdict == "proved"
    assert check(program("%copy"), program("%box"), index_width=32).verdict == "proved"


@pytest.mark.parametrize("lanes", ["2", "[2]"])
def test_scatter(lanes):
    text = f(
        f"(%t: tensor<3xi8>, %s: vector<{lanes}xi8>, %m: vector<{lanes}xi1>) -> tensor<3xi8>",
        f"""%r = vector.scatter %t[%c1][%s], %m, %s
        : tensor<3xi8>, vector<{lanes}xi8>, vector<{lanes}xi1>, vector<{lanes}xi8> -> tensor<3xi8>""",
    )
    assert run(text, "[7, 8, 9]", "[1, -1]", "[true, true]").values == ["[-1, 8, 1]"]
    assert run(text, "[7, 8, 9]", "[1, 1]", "[false, true]").values == ["[7, 8, 1]"]
    assert "same index" in run(text, "[7, 8, 9]", "[1, 1]", "[true, true]").ub
    assert "out of bounds" in run(text, "[7, 8, 9]", "[0, 2]", "[true, true]").ub


@pytest.mark.parametrize(("inclusive", "sums"), [("true", "[1, 3, 6]"), ("false", "[10, 11, 13]")])
def test_a_scalable_scan(inclusive, sums):
    text = f(
        "(%v: vector<[3]xi8>, %x: vector<i8>) -> vector<[3]xi8>",
        f"""%r, %s = vector.scan <add>, %v, %x {{inclusive = {inclusive}, reduction_dim = 0}}
          : vector<[3]xi8>, vector<i8>""",
    )
    assert run(text, "[1, 2, 3]", "10").values == [sums]
    assert check(text, text.replace("<add>", "<mul>")).verdict == "refuted"


def test_a_position_out_of_range_is_poison_and_not_ub():
    signature = "(%v: vector<2xi8>, %x: i8, %i: index) -> vector<2xi8>"
    text = f(signature, "%r = vector.insert %x, %v[%i] : i8 into vector<2xi8>")
    assert run(text, "[1, 2]", 5, 1).values == ["[1, 5]"]
    for position in (2, -1, "poison"):
        assert run(text, "[1, 2]", 5, position).values == ["[poison, poison]"]


def test_a_reduction_of_no_lanes_refutes_nothing():
    signature = "(%v: vector<2xi8>, %m: vector<2xi1>) -> i8"
    masked = "%r = vector.mask %m {{ vector.reduction <add>, %v{} : vector<2xi8> into i8 }} : vector<2xi1> -> i8"
    bare, from_zero = (
        f(signature, masked.format("")),
        f(signature, "%z = arith.constant 0 : i8\n" + masked.format(", %z")),
    )
    assert check(bare, from_zero).verdict == "proved"
    assert check(from_zero, bare).verdict == "unknown"


@pytest.mark.parametrize("vscale", [1, 3])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("3x[4]", "2x[6]"),
        ("2x1x[2]", "[4]"),
        ("[6]", "3x[2]x1"),
        ("[2]x3", "2x[3]"),
        ("2x[1]", "[1]x2"),
        ("[130]", "130x[1]"),
    ],
)
def test_a_scalable_shape_cast_keeps_the_row_major_order(old, new, vscale):
    text = f(
        f"(%v: vector<{old}xi16>) -> vector<{new}xi16>",
        f"%r = vector.shape_cast %v : vector<{old}xi16> to vector<{new}xi16>",
    )
    program = function(text)
    world = World(Settings(), 32, model=t.Model({"vscale": t.Table(default=vscale - 1)}))
    execution = Run(world, SOURCE, program)
    shape = shape_of(execution, program.arguments[0].type)
    numbered = Shaped(shape, lambda index: Scalar(linearize(index, shape, 32)))
    (result,) = execution.region(program.op.regions[0], [numbered])
    assert count(shape) == vscale * prod(program.arguments[0].type.shape)
    assert [result.at(index).bits.value for index in indices(result.shape)] == list(range(count(shape)))
