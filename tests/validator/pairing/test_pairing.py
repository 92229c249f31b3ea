import pytest
from commands import adds, calls, subtracts

from foldproof import check


def verdicts(source, target=None, **options):
    return [(each.name, each.verdict if each.changed else "unchanged") for each in check(source, target, **options)]


def module(*parts, name="", attributes=""):
    return f"module {name} {attributes} {{\n{''.join(parts)}}}\n"


def test_functions_pair_by_name_in_the_order_of_the_source():
    source = adds("a", 1) + adds("b", 1) + adds("c", 1)
    target = adds("c", 1).replace("%r", "%renamed") + adds("added", 5) + subtracts("b", 1) + subtracts("a", -1)
    assert verdicts(source, target) == [("a", "proved"), ("b", "refuted"), ("c", "unchanged")]


def test_a_repeated_name_pairs_within_its_module():
    source = module(adds("f", 1), name="@a") + module(adds("f", 2), name="@b")
    target = module(subtracts("f", -2), name="@b") + module(subtracts("f", 1), name="@a")
    assert verdicts(source, target) == [("f", "refuted"), ("f", "proved")]


def test_modules_may_be_wrapped_or_unwrapped():
    wrapped = module(module(subtracts("f", -1), name="@inner"))
    assert verdicts(adds("f", 1), wrapped) == verdicts(wrapped, adds("f", 1)) == [("f", "proved")]


def test_chunks_pair_in_step_or_by_their_functions():
    source = "// -----\n".join((adds("f", 1), adds("f", 2), adds("g", 3)))
    assert verdicts(source, "// -----\n".join((adds("f", 1), adds("f", 1), adds("g", 3)))) == [
        ("f", "unchanged"),
        ("f", "refuted"),
        ("g", "unchanged"),
    ]
    assert verdicts(adds("f", 1) + "// -----\n" + adds("g", 2), adds("g", 2) + "// -----\n" + adds("f", 1)) == [
        ("f", "unchanged"),
        ("g", "unchanged"),
    ]


def test_one_chunk_pairs_with_many():
    many = adds("f", 1) + "// -----\n" + subtracts("g", 2)
    assert verdicts(adds("f", 1) + adds("g", 2), many) == [("f", "unchanged"), ("g", "refuted")]
    assert verdicts(many, adds("f", 1) + adds("g", 2)) == [("f", "unchanged"), ("g", "refuted")]


def test_a_public_function_that_is_gone_is_an_error():
    report = check(adds("f", 1) + adds("g", 1) + adds("h", 1), adds("f", 1) + "func.func private @h(i8) -> i8")
    assert [each.reason.partition(": ")[2] for each in report] == [
        "",
        "<target> has no function @g",
        "<target> has no body for @h",
    ]
    assert report.exit_code == 2


def test_a_private_function_may_be_specialised_to_its_callers():
    caller = "func.func @f() -> i8 {\n%c = arith.constant 2 : i8\n%r = call @p(%c) : (i8) -> i8\nreturn %r : i8\n}\n"
    constant = "func.func private @p(%x: i8) -> i8 {{\n%c = arith.constant {} : i8\nreturn %c : i8\n}}\n"
    source = adds("p", 1, "private") + caller
    assert verdicts(source, constant.format(3) + caller) == [("p", "proved"), ("f", "proved")]
    wrong = check(source, constant.format(4) + caller)
    assert [(each.verdict, each.through) for each in wrong] == [("refuted", "f"), ("refuted", None)]
    assert verdicts(source, constant.format(4) + caller, functions=["p"]) == [("p", "refuted")]


def test_a_change_is_seen_through_a_chain_of_calls():
    chain = calls("f", "p") + calls("p", "q", "private")
    other = adds("other", 1)
    assert verdicts(chain + adds("q", 1, "private") + other, chain + adds("q", 2, "private") + other) == [
        ("f", "refuted"),
        ("p", "refuted"),
        ("q", "refuted"),
        ("other", "unchanged"),
    ]


def test_a_private_function_with_no_caller_is_checked_alone_or_may_go():
    assert verdicts(adds("p", 1, "private"), adds("p", 2, "private")) == [("p", "refuted")]
    assert verdicts(adds("p", 1, "private") + adds("f", 1), adds("f", 1)) == [("p", "proved"), ("f", "unchanged")]


def test_an_inlined_function_gets_the_verdict_of_its_caller():
    source = calls("f", "p") + adds("p", 1, "private")
    assert verdicts(source, adds("f", 1)) == [("f", "proved"), ("p", "proved")]
    assert verdicts(source, adds("f", 2)) == [("f", "refuted"), ("p", "refuted")]


@pytest.mark.parametrize(
    ("use", "verdict"),
    [
        ('"x.launch"() {kernel = @p} : () -> ()', "refuted"),
        ('"x.launch"() {kernels = [{entry = @p}]} : () -> ()', "refuted"),
        ('"x.launch"() {kernel = #x.entry<@p>} : () -> ()', "refuted"),
        ('"x.region"() ({\n%r = func.call @p(%x) : (i8) -> i8\n"x.end"(%r) : (i8) -> ()\n}) : () -> ()', "unknown"),
    ],
)
def test_a_private_function_that_no_check_executes_is_checked_alone(use, verdict):
    user = f"func.func @f(%x: i8) {{\n{use}\n%unused = call @p(%x) : (i8) -> i8\nreturn\n}}\n"
    assert verdicts(adds("p", 1, "private") + user, adds("p", 2, "private") + user)[0] == ("p", verdict)


def test_private_functions_that_only_call_each_other_are_still_reported():
    cycle = calls("p", "q", "private") + calls("q", "p", "private")
    assert verdicts(cycle, cycle) == [("p", "unchanged"), ("q", "unchanged")]


GLOBAL = (
    '"memref.global"() <{{sym_name = "g", type = memref<i8>, constant, initial_value = {} : tensor<i8>}}> : () -> ()\n'
    'func.func @f() {{\n%m = "memref.get_global"() <{{name = @g}}> : () -> memref<i8>\nreturn\n}}\n'
)
RESOURCE = GLOBAL.replace("= {} :", "= dense_resource<r> :") + (
    '{{-# dialect_resources: {{ builtin: {{ r: "0x01000000{}" }} }} #-}}'
)
LAYOUT = "module attributes {{dlti.dl_spec = #dlti.dl_spec<index = {} : i32>}} {{\nfunc.func @f() {{\nreturn\n}}\n}}"


@pytest.mark.parametrize(
    ("template", "before", "after"),
    [
        (GLOBAL, "dense<1>", "dense<2>"),
        (RESOURCE, "01", "02"),
        (LAYOUT, "32", "64"),
        ("func.func @f(%x: i8 {{{}}}) {{\nreturn\n}}", "x.a", "llvm.noundef"),
        ("func.func @f() attributes {{{}}} {{\nreturn\n}}", "x.a", "x.b"),
    ],
)
def test_what_a_function_depends_on_counts_as_a_change(template, before, after):
    assert not check(template.format(before), template.format(before)).results[0].changed
    assert check(template.format(before), template.format(after)).results[0].changed


def test_the_caller_of_a_broken_function_is_not_unchanged():
    broken = adds("g", 1).replace("%x, %c", "%x, %missing")
    assert dict(verdicts(calls("f", "g") + adds("g", 1), calls("f", "g") + broken)) == {"f": "error", "g": "error"}


def test_pairs_in_one_file():
    text = adds("src", 1) + subtracts("tgt", -1) + adds("helper", 1) + adds("tgt_a", 2) + adds("src_a", 1)
    text += adds("src_same", 1) + adds("tgt_same", 1) + adds("src_alone", 1) + adds("tgt_stray", 1) + adds("srcx", 1)
    assert verdicts(text) == [
        ("src", "proved"),
        ("src_a", "refuted"),
        ("src_same", "unchanged"),
        ("src_alone", "error"),
        ("tgt_stray", "error"),
    ]
    assert verdicts(text, functions=["a", "@src"]) == [("src", "proved"), ("src_a", "refuted")]


def test_a_change_to_a_kind_of_function_with_no_semantics_is_reported():
    kernel = (
        '"x.module"() ({{\n"x.func"() ({{\n"x.return"() {{code = {}}} : () -> ()\n}}) '
        '{{function_type = () -> (), sym_name = "k"}} : () -> ()\n}}) : () -> ()\n'
    )
    assert verdicts(kernel.format(1), kernel.format(1)) == [("k", "unchanged")]
    [result] = check(kernel.format(1), kernel.format(2))
    assert (result.verdict, result.reason) == ("unsupported", "the op x.func")
