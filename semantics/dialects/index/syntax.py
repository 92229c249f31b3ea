"""The signatures and custom forms of `index`."""

from foldproof.semantics.ir.attributes import OtherAttr
from foldproof.semantics.ir.fields import Choice, Integer
from foldproof.semantics.ir.signature import Relation, Var
from foldproof.semantics.ir.table import define
from foldproof.semantics.ir.types import I1, INDEX

_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
_FROM, _TO = (Var(name, ("int", "signed", "index"), containers=()) for name in "AB")

define(
    "index.add sub mul divs divu ceildivs ceildivu floordivs rems remu maxs maxu mins minu shl shrs shru and or xor",
    "$lhs `,` $rhs attr-dict",
    {"lhs": INDEX, "rhs": INDEX},
    {"result": INDEX},
)
define(
    "index.casts castu",
    "$input attr-dict `:` type($input) `to` type($output)",
    {"input": _FROM},
    {"output": _TO},
    relations=[Relation("one_index", _FROM, _TO)],
)
define(
    "index.cmp",
    "$pred `(` $lhs `,` $rhs `)` attr-dict",
    {"lhs": INDEX, "rhs": INDEX},
    {"result": I1},
    {"pred": Choice({word: OtherAttr("#index", f"cmp_predicate {word}") for word in _PREDICATES})},
)
define("index.sizeof", "attr-dict", {}, {"result": INDEX})
define("index.constant", "attr-dict $value", {}, {"result": INDEX}, {"value": Integer(INDEX)})
define("index.bool.constant", "attr-dict $value", {}, {"result": I1}, {"value": Integer(I1)})
