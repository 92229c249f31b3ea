"""`vector.print`: an event, and in a concrete run the text that MLIR's runtime library writes."""

from foldproof.semantics import effects
from foldproof.semantics import terms as t
from foldproof.semantics.errors import Unsupported
from foldproof.semantics.ir.attributes import OtherAttr
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import FloatType, IntType, Type, VectorType, element_of
from foldproof.semantics.loops import policy
from foldproof.semantics.registry import op
from foldproof.semantics.run import SOURCE, Run
from foldproof.semantics.terms import FALSE, TRUE
from foldproof.semantics.terms.float_formats import FORMATS
from foldproof.semantics.values import Index, Scalar, Shaped, Value

PUNCTUATION = {"no_punctuation": "", "newline": "\n", "comma": ", ", "open": "( ", "close": " )"}


@op("vector.print")
def print_(run: Run, op: Op, *values: Value) -> None:
    if policy(run).probing:
        op.ignore("punctuation", "stringLiteral")
        return
    attribute = op.get("punctuation", OtherAttr)
    punctuation = attribute.body if attribute else "newline"
    if punctuation not in PUNCTUATION:
        raise Unsupported(f"the punctuation {punctuation} on {op.name}")
    literal = op.string("stringLiteral")
    ending = PUNCTUATION[punctuation] if literal is None else literal
    arguments = [(operand.type, value) for operand, value in zip(op.operands, values, strict=True)]
    types = [type for type, _ in arguments]
    title = "the print" if values else f"the print of {ending!r}"
    effects.event(run, f"print {' '.join(map(str, types))} {ending!r}", title, arguments, foreign=False)
    if run.world.model is not None and run.side != SOURCE and punctuation != "newline" and _source_prints_vectors(run):
        run.doubt_if(TRUE, "the target may print a vector piece by piece")
    if run.world.model is not None and run.path is TRUE:
        text = "".join(_text(element_of(type), value) for type, value in arguments) + ending
        run.output.append(text)
        run.note(f"prints {text!r}")


def _source_prints_vectors(run: Run) -> bool:
    key = "the source prints vectors"
    if key not in run.world.shared:
        prints = (op for op in run.world.functions[0].scope.op.walk() if op.name == "vector.print")
        run.world.shared[key] = any(isinstance(value.type, VectorType) for op in prints for value in op.operands)
    return bool(run.world.shared[key])


def _text(type: Type, value: Value, index: Index = ()) -> str:
    if isinstance(value, Scalar):
        return _number(type, value)
    if not isinstance(value, Shaped):
        raise Unsupported(f"printing a value of type {type}")
    if len(index) == value.rank:
        return _number(type, value.at(index)) if index else f"( {_number(type, value.at(()))} )"
    size = value.shape[len(index)]
    items = (_text(type, value, (*index, t.const(number, size.width))) for number in range(size.value or 0))
    return f"( {', '.join(items)} )"


def _number(type: Type, scalar: Scalar) -> str:
    """A value that rests on a choice which is still open is shown as `?`."""
    bits = scalar.bits.value
    if scalar.poison is not FALSE or bits is None:
        return "poison" if scalar.poison is TRUE else "?"
    if isinstance(type, FloatType):
        format = FORMATS[type.name]
        return "-nan" if format.is_nan(bits) and format.is_negative(bits) else f"{format.to_float(bits):g}"
    signed = isinstance(type, IntType) and type.sign != "u" and type.width > 1
    return str(scalar.bits.signed if signed else bits)
