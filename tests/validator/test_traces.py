import pytest

from foldproof.semantics.errors import Span
from foldproof.validator.result import Step
from foldproof.validator.traces import MAX_ROWS, rows


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ('%0 = "arith.constant"() <{value = 3 : i8}> : () -> i8 loc(#loc2)', "%0 = arith.constant 3 : i8"),
        (
            '%1 = "arith.addi"(%a, %0) <{overflowFlags = #arith.overflow<none>}> : (i8, i8) -> i8',
            "%1 = arith.addi %a, %0 : i8",
        ),
        (
            '%1 = "arith.addi"(%a, %0) <{overflowFlags = #arith.overflow<nsw>}> : (i8, i8) -> i8',
            "%1 = arith.addi %a, %0 {overflow<nsw>} : i8",
        ),
        ('%2 = "arith.cmpi"(%a, %0) <{predicate = 2 : i64}> : (i8, i8) -> i1', "%2 = arith.cmpi %a, %0 {slt} : i1"),
        ('%3 = "scf.if"(%2) ({', "%3 = scf.if %2"),
        ("\t%r = scf.if %c -> i8 {  // why", "%r = scf.if %c -> i8"),
    ],
)
def test_a_line_is_shortened_to_what_a_reader_needs(line, shown):
    assert rows([Step(Span("a.mlir", 1, 1, line), "op", {})])[0].code == shown


def test_a_long_trace_keeps_its_ends_and_the_place_where_the_programs_part():
    table = rows([Step(None, f"op{number}", {}, parts=number == 500) for number in range(1000)])
    codes = [row.code for row in table]
    assert len(table) <= MAX_ROWS + 2 and {"op0", "op499", "op500", "op999", "... 484 steps ..."} < set(codes)
