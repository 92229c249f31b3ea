"""Pairs on which a shortcut gives a false verdict, each with a twin on which the shortcut would be harmless."""

import re

import pytest
from support import check, run

DECLARATIONS = """
func.func private @peek(memref<1xi32, strided<[1]>>)
func.func private @bytes(memref<16xi8>)
func.func private @pick(memref<i32>) -> memref<i32>
"""
OPEN = ("bounded", "unknown", "unsupported")


def program(signature, body):
    """`%c4` is an index constant, and `%k4` one of type i32. Statements are separated by `;` or a new line."""
    types = {"c": "index", "k": "i32"}
    names = dict.fromkeys(re.findall(r"%([ck])(\d+)\b", body))
    constants = "".join(f"%{kind}{value} = arith.constant {value} : {types[kind]}\n" for kind, value in names)
    result = signature.partition(") -> ")[2]
    ending = "" if "return" in body else f"return %r : {result}" if result else "return"
    return f"{DECLARATIONS}func.func @f{signature} {{\n{constants}{body.replace(';', chr(10))}\n{ending}\n}}"


def verdict(signature, source, target, **options):
    return check(program(signature, source), program(signature, target), explain=False, **options).verdict


def edited(signature, source, old, new, **options):
    assert old in source
    return verdict(signature, source, source.replace(old, new), **options)


def without_outputs(type, body):
    return f"""linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["reduction"]}}
        ins(%a : {type}) {{ ^bb0(%x: i32): {body}; linalg.yield }}"""


def test_a_linalg_body_has_ub_even_with_no_outputs():
    divides = without_outputs("tensor<4xi32>", "%d = arith.divui %x, %x : i32")
    assert verdict("(%a: tensor<4xi32>)", "", divides) == "refuted"
    assert verdict("(%a: tensor<4xi32>)", divides, "") == "proved"


@pytest.mark.parametrize("effect", ["memref.store %x, %b[] : memref<i32>", "vector.print %x : i32"])
def test_a_linalg_body_has_effects_even_with_no_outputs(effect):
    source = without_outputs("memref<4xi32>", effect)
    assert verdict("(%a: memref<4xi32>, %b: memref<i32>)", source, "") in ("refuted", *OPEN)


def test_a_mismatch_of_memrefs_is_ub_even_where_one_of_tensors_is_poison():
    signature, alloc = "(%a: memref<?xi32>, %n: index)", "%b = memref.alloc(%n) : memref<?xi32>;"
    by_linalg = alloc + "linalg.copy ins(%a : memref<?xi32>) outs(%b : memref<?xi32>)"
    by_memref = alloc + "memref.copy %a, %b : memref<?xi32> to memref<?xi32>"
    assert verdict(signature, alloc, by_linalg, invalid_shapes="poison") == "refuted"
    assert verdict(signature, by_linalg, by_memref, invalid_shapes="poison") == "proved"


def made_parallel(signature, body, before=""):
    source = f"{before}; scf.for %i = %c0 to %c2 step %c1 {{ {body} }}"
    return edited(
        signature, source, "scf.for %i = %c0 to %c2 step %c1", "scf.parallel (%i) = (%c0) to (%c2) step (%c1)"
    )


def test_a_new_parallel_loop_is_not_trusted_for_the_sake_of_another():
    other = "scf.parallel (%j) = (%c0) to (%c2) step (%c1) { vector.print %j : index }"
    body = "memref.store %i, %a[%c0] : memref<2xindex>; vector.print %i : index"
    assert made_parallel("(%a: memref<2xindex>)", body, other) in ("refuted", *OPEN)


def test_a_print_does_not_hide_a_race():
    alloc, loop = "%m = memref.alloc() : memref<index>;", "scf.parallel (%i) = (%c0) to (%c2) step (%c1)"
    body = "memref.store %i, %m[] : memref<index>; %x = memref.load %m[] : memref<index>; vector.print %x : index"
    source = f"{loop} {{ {alloc} {body} }}"
    assert verdict("()", source, f"{alloc} {loop} {{ {body} }}") in ("refuted", *OPEN)
    assert verdict("()", source, f"{loop} {{ vector.print %i : index }}") == "proved"


def test_a_run_passes_poison_to_an_argument_that_forbids_it():
    text = program("(%x: i8 {llvm.noundef}) -> i8", "return %x : i8")
    assert "noundef" in run(text, "poison").ub
    assert run(text, 3).values == ["3"]


def test_a_race_through_loaded_indices_is_refuted():
    signature = "(%a: memref<8xi32>, %places: memref<2xindex>)"
    body = "%j = memref.load %places[%i] : memref<2xindex>; memref.store %k1, %a[%j] : memref<8xi32>"
    assert made_parallel(signature, body) == "refuted"
    assert made_parallel(signature, body.replace("%a[%j]", "%a[%i]")) == "proved"


def test_freeing_a_buffer_races_with_reading_it():
    body = """%last = arith.cmpi eq, %i, %c1 : index
        scf.if %last { memref.dealloc %b : memref<i32> } else { %x = memref.load %b[] : memref<i32> }"""
    assert made_parallel("()", body, "%b = memref.alloc() : memref<i32>") in ("refuted", *OPEN)


def test_a_loop_that_ends_at_once_or_never_can_be_refuted():
    source = 'scf.while : () -> () { vector.print str "a"; scf.condition(%again) } do { scf.yield }'
    assert edited("(%again: i1)", source, '"a"', '"b"') == "refuted"


def test_an_alloca_dies_with_its_trip():
    source = """%outer = memref.alloca() : memref<i32>
        %m = scf.for %i = %c0 to %c1 step %c1 iter_args(%last = %outer) -> memref<i32> {
          %inner = memref.alloca() : memref<i32>; scf.yield %outer : memref<i32> }
        %r = memref.load %m[] : memref<i32>"""
    assert edited("() -> i32", source, "yield %outer", "yield %inner") == "refuted"


def test_a_call_may_write_all_of_a_buffer_that_it_sees_part_of():
    load = "%r = memref.load %m[%c1] : memref<2xi32>"
    call = "func.call @peek(%part) : (memref<1xi32, strided<[1]>>) -> ();"
    source = f"""%m = memref.alloc() : memref<2xi32>; memref.store %x, %m[%c1] : memref<2xi32>
        %part = memref.subview %m[0][1][1] : memref<2xi32> to memref<1xi32, strided<[1]>>; {call} {load}"""
    assert edited("(%x: i32) -> i32", source, load, "return %x : i32") == "refuted"
    assert edited("(%x: i32) -> i32", source.replace(call, ""), load, "return %x : i32") == "proved"


def test_a_call_may_return_its_argument():
    load = "%r = memref.load %a[] : memref<i32>"
    source = f"""%m = func.call @pick(%a) : (memref<i32>) -> memref<i32>
        memref.store %k1, %a[] : memref<i32>; memref.store %k2, %m[] : memref<i32>; {load}"""
    assert edited("(%a: memref<i32>) -> i32", source, load, "return %k1 : i32") in ("refuted", *OPEN)


def test_returned_views_of_one_buffer_keep_their_distance():
    types = "memref<1xi32, strided<[1], offset: ?>>, memref<2xi32>"
    source = f"""%m = memref.alloc() : memref<2xi32>
        %part = memref.subview %m[%c0][1][1] : memref<2xi32> to memref<1xi32, strided<[1], offset: ?>>
        return %part, %m : {types}"""
    assert edited(f"() -> ({types})", source, "%m[%c0]", "%m[%c1]") == "refuted"
    assert edited(f"() -> ({types})", source, "alloc()", "alloc() {alignment = 64}") == "proved"


def test_a_reinterpreted_argument_counts_from_the_start_of_its_buffer():
    type = "memref<4xi32, strided<[1], offset: ?>>"
    source = f"""%v = memref.reinterpret_cast %m to offset: [0], sizes: [4], strides: [1] : {type} to memref<4xi32>
        %r = memref.load %v[%c0] : memref<4xi32>"""
    assert verdict(f"(%m: {type}) -> i32", source, f"%r = memref.load %m[%c0] : {type}") in ("refuted", *OPEN)


def test_a_cast_to_a_stride_that_may_not_hold_is_ub():
    type = "memref<?xi32, strided<[?], offset: ?>>"
    cast = f"%v = memref.cast %m : {type} to memref<?xi32, strided<[1], offset: ?>>"
    assert verdict(f"(%m: {type})", "", cast) == "refuted"
    assert verdict(f"(%m: {type})", cast, "") == "proved"


def test_a_large_allocation_does_not_fail():
    source = "%m = memref.alloc(%n) : memref<?xi8>; %r = arith.cmpi ult, %n, %c1073741824 : index"
    always = "%r = arith.constant true"
    assert verdict("(%n: index) -> i1", source, always, index_width=32) == "refuted"
    assert verdict("(%n: index) -> i1", source.replace("1073741824", "2147483648"), always, index_width=32) == "proved"


def test_a_freed_buffer_has_no_size():
    alloc, free = "%m = memref.alloc(%n) : memref<?xi32>;", "memref.dealloc %m : memref<?xi32>;"
    dim = "%r = memref.dim %m, %c0 : memref<?xi32>;"
    assert verdict("(%n: index) -> index", alloc + dim + free, alloc + free + dim) == "refuted"


@pytest.mark.parametrize(("offset", "size", "expected"), [(1, 2, "refuted"), (0, 4, "proved")])
def test_only_a_whole_reinterpreted_view_may_be_freed(offset, size, expected):
    alloc, type = "%m = memref.alloc() : memref<4xi8>;", f"memref<{size}xi8, strided<[1], offset: {offset}>>"
    view = (
        f"%v = memref.reinterpret_cast %m to offset: [{offset}], sizes: [{size}], strides: [1] : memref<4xi8> to {type}"
    )
    assert verdict("()", alloc, f"{alloc} {view}; memref.dealloc %v : {type}") == expected


VIEW = "%v = memref.view %m[%c0][] : memref<16xi8> to memref<4xi32>;"
STORE = "memref.store %k1, %v[%c1] : memref<4xi32>;"
BYTES = {
    "returned": ("() -> memref<16xi8>", f"{VIEW} {STORE} return %m : memref<16xi8>"),
    "passed": ("()", f"{VIEW} {STORE} func.call @bytes(%m) : (memref<16xi8>) -> ()"),
    "viewed on each trip": (
        "(%n: index) -> i32",
        f"""%r = scf.for %i = %c0 to %n step %c1 iter_args(%last = %k0) -> i32 {{
          {VIEW} %x = memref.load %v[%c1] : memref<4xi32>; {STORE} scf.yield %x : i32 }}""",
    ),
}


@pytest.mark.parametrize(("signature", "body"), BYTES.values(), ids=BYTES)
def test_a_store_through_a_view_reaches_its_bytes(signature, body):
    source = f"%m = memref.alloc() : memref<16xi8>; {body}"
    assert edited(signature, source, "%k1", "%k2") in ("refuted", "unsupported")


def test_a_buffer_that_nothing_writes_holds_its_tensor():
    source = "%m = bufferization.to_buffer %t : tensor<2xi8> to memref<2xi8>; %r = memref.load %m[%c0] : memref<2xi8>"
    assert verdict("(%t: tensor<2xi8>) -> i8", source, "%r = tensor.extract %t[%c0] : tensor<2xi8>") == "proved"
    assert verdict("(%t: tensor<2xi8>) -> i8", source, "%r = tensor.extract %t[%c1] : tensor<2xi8>") == "refuted"


@pytest.mark.parametrize(("start", "expected"), [(2**31 - 1, "proved"), (2**31, "refuted")])
def test_lanes_past_the_largest_index_read_the_padding(start, expected):
    read = f"%v = vector.transfer_read %t[%c{start}], %k0 : tensor<8xi32>, vector<3xi32>"
    assert verdict("(%t: tensor<8xi32>)", "", read, index_width=32) == expected


def test_empty_bounds_in_the_target_do_not_rule_out_inputs():
    empty = "%y = test.with_bounds {umin = 5 : ui32, umax = 5 : ui32, smin = 6 : si32, smax = 6 : si32} : i32"
    assert verdict("(%x: i32) -> i32", "return %x : i32", f"{empty}; return %k0 : i32") in ("refuted", *OPEN)


@pytest.mark.parametrize(
    ("attribute", "expected"),
    [("{arith.saturate}", "unsupported"), ("<{my.saturate}>", "unsupported"), ("{my.tag}", "proved")],
)
def test_only_an_attribute_of_another_dialect_may_be_dropped(attribute, expected):
    assert edited("(%x: i8) -> i8", '%r = "arith.addi"(%x, %x) {} : (i8, i8) -> i8', "{}", attribute) == expected


def test_one_choice_of_nan_serves_a_vector_and_its_bits():
    source = """%s = arith.addf %x, %x : f32; %v = vector.broadcast %s : f32 to vector<2xf32>
        %twin = arith.addf %x, %x : f32; %bits = arith.bitcast %s : f32 to i32; return %v, %bits : vector<2xf32>, i32"""
    signature, target = "(%x: f32) -> (vector<2xf32>, i32)", source.replace("bitcast %s", "bitcast %twin")
    assert verdict(signature, source, target) == "refuted"
    assert verdict(signature, target, source) == "proved"


@pytest.mark.parametrize("extra", ["arith.constant 1.0e30", "arith.negf %z"])
def test_reassociation_cancels_terms_but_brings_in_none(extra):
    signature, flags = "(%x: f32, %y: f32, %z: f32) -> f32", "fastmath<reassoc, nsz> : f32"
    short = f"%r = arith.addf %x, %y {flags}"
    long = f"""%e = {extra} : f32; %a = arith.addf %x, %e {flags}; %b = arith.subf %a, %e {flags}
        %r = arith.addf %b, %y {flags}"""
    assert verdict(signature, long, short, poison_inputs=False) == "proved"
    assert verdict(signature, short, long, poison_inputs=False, timeout=1) == "unknown"


@pytest.mark.parametrize(
    ("flags", "ops"),
    [
        ("afn", "%r = math.exp %zero FLAGS"),
        ("reassoc, nsz", "%a = arith.addf %huge, %two FLAGS; %r = arith.subf %a, %huge FLAGS"),
    ],
)
def test_flags_excuse_a_difference_on_constants_too(flags, ops):
    values = {"zero": "0.0", "two": "2.0", "huge": "1.0e30"}
    constants = "".join(f"%{name} = arith.constant {value} : f32;" for name, value in values.items())
    relaxed, strict = (constants + ops.replace("FLAGS", f"fastmath<{each}> : f32") for each in (flags, "none"))
    assert verdict("() -> f32", relaxed, constants + "return %two : f32") in ("proved", "unknown")
    assert verdict("() -> f32", strict, constants + "return %two : f32") == "refuted"


@pytest.mark.parametrize(("value", "expected"), [("-0.5", "proved"), ("0.5", "refuted")])
def test_a_negative_scale_is_poison(value, expected):
    source = f"%x = arith.constant {value} : f32; %r = arith.truncf %x : f32 to f8E8M0FNU"
    assert verdict("() -> f8E8M0FNU", source, "%r = arith.constant 4.0 : f8E8M0FNU") == expected
