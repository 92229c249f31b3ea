"""Terms as SMT-LIB text over bit-vectors, which every solver reads. A term of width 1 is a Bool."""

from collections.abc import Callable, Hashable, Sequence

from foldproof.semantics.terms import Model, Table, Term, subterms

_ARITHMETIC = {
    op: f"bv{op}"
    for op in ("not", "and", "or", "xor", "add", "sub", "mul", "udiv", "urem", "sdiv", "srem", "shl", "lshr", "ashr")
} | {"concat": "concat"}
_PREDICATES = {
    "eq": "=",
    "ult": "bvult",
    "slt": "bvslt",
    "uadd_overflow": "bvuaddo",
    "sadd_overflow": "bvsaddo",
    "ssub_overflow": "bvssubo",
    "umul_overflow": "bvumulo",
    "smul_overflow": "bvsmulo",
}
_COMMUTATIVE = {"mul", "umul_high", "smul_high", "umul_overflow", "smul_overflow", "fadd", "fmul", "fma"}
_CONNECTIVES = ("not", "and", "or", "xor")


def _literal(value: int, width: int) -> str:
    return f"#x{value:0{width // 4}x}" if width % 4 == 0 else f"#b{value:0{width}b}"


def _sort(width: int) -> str:
    return f"(_ BitVec {width})"


def _own_sort(width: int) -> str:
    return "Bool" if width == 1 else _sort(width)


class Script:
    """A query being written. Terms that pass `abstract` become uninterpreted functions of their operands."""

    def __init__(self, formula: Term, abstract: Callable[[Term], bool] | None = None) -> None:
        self.lines = ["(set-logic ALL)"]
        self.floats: dict[Term, str] = {}
        """The floating-point view of terms that have one."""
        self.abstracted: list[Term] = []
        """Terms whose meaning the query leaves out."""
        self.symbols: list[Term] = []
        self._names: dict[Term, str] = {}
        self._functions: dict[Hashable, str] = {}
        self.include(formula, abstract)
        self.require(self.condition(formula))

    def include(self, root: Term, abstract: Callable[[Term], bool] | None = None) -> None:
        """Translate whatever is new under a term."""
        for term in subterms([root], lambda term: term.op != "fold" and term not in self._names):
            if term.value is None and term not in self._names:
                text = None if abstract and abstract(term) else self._translate(term)
                text = text or self._abstract(term)
                self._names[term] = self.define(_own_sort(term.width), text) if text[0] == "(" else text

    def bits(self, term: Term) -> str:
        if term.value is not None:
            return _literal(term.value, term.width)
        return f"(ite {self._names[term]} #b1 #b0)" if term.width == 1 else self._names[term]

    def condition(self, term: Term) -> str:
        return self._names[term] if term.value is None else "true" if term.value else "false"

    def declare(self, sort: str, operands: str = "", note: str = "") -> str:
        name = f"v{len(self.lines)}"
        self.lines.append(f"(declare-fun {name} ({operands}) {sort})" + (f" ; {note!a}" if note else ""))
        return name

    def define(self, sort: str, expression: str) -> str:
        name = f"t{len(self.lines)}"
        self.lines.append(f"(define-fun {name} () {sort} {expression})")
        return name

    def require(self, condition: str) -> None:
        self.lines.append(f"(assert {condition})")

    def text(self) -> str:
        return "\n".join([*self.lines, "(check-sat)\n"])

    def wanted(self, applications: Sequence[Term]) -> list[str]:
        """What to ask of a solver that answers `sat`, to learn `model_terms(applications)`."""
        return [self._names[term] for term in model_terms(applications)]

    def _translate(self, term: Term) -> str | None:
        op, args, width = term.op, term.args, term.width
        if op in ("var", "apply"):
            self.symbols.append(term)
            return self._apply(term.data, args, width, term.data)
        if op == "fold":
            return None
        if op == "ite":
            value = self.condition if width == 1 else self.bits
            return f"(ite {self.condition(args[0])} {value(args[1])} {value(args[2])})"
        if width == 1 and op in _CONNECTIVES:
            return f"({op} {' '.join(map(self.condition, args))})"
        if op in _PREDICATES:
            return f"({_PREDICATES[op]} {self.bits(args[0])} {self.bits(args[1])})"
        if text := self._bit_vector(term):
            return f"(= {text} #b1)" if width == 1 else text
        from foldproof.validator.solvers import floats

        return floats.translate(term, self)

    def _bit_vector(self, term: Term) -> str | None:
        op, width, a = term.op, term.width, self.bits(term.args[0]) if term.args[0].width else ""
        if op in _ARITHMETIC:
            return f"({_ARITHMETIC[op]} {' '.join(map(self.bits, term.args))})"
        match op:
            case "zext" | "sext":
                return f"((_ {'zero' if op == 'zext' else 'sign'}_extend {width - term.args[0].width}) {a})"
            case "extract":
                return f"((_ extract {term.data + width - 1} {term.data}) {a})"
            case "umul_high" | "smul_high":
                extend = f"(_ {'zero' if op == 'umul_high' else 'sign'}_extend {width})"
                product = f"(bvmul ({extend} {a}) ({extend} {self.bits(term.args[1])}))"
                return f"((_ extract {2 * width - 1} {width}) {product})"
            case "ctpop":
                narrow = width.bit_length()
                bits = [f"((_ zero_extend {narrow - 1}) ((_ extract {i} {i}) {a}))" for i in range(width)]
                while len(bits) > 1:
                    bits = [*bits[2:], f"(bvadd {bits[0]} {bits[1]})"]
                return f"((_ zero_extend {width - narrow}) {bits[0]})"
            case "ctlz" | "cttz":
                order = range(width) if op == "cttz" else reversed(range(width))
                cases = [(f"(= ((_ extract {i} {i}) {a}) #b1)", count) for count, i in enumerate(order)]
                return _first(cases, width, width)
            case "lookup":
                cases = [(self._matches(term.args, key), value) for key, value in term.data.entries.items()]
                return _first(cases, term.data.default, width)
        return None

    def _matches(self, args: tuple[Term, ...], key: tuple[int, ...]) -> str:
        if len(key) != len(args) or any(value >> arg.width for arg, value in zip(args, key, strict=True)):
            return "false"
        tests = [f"(= {self.bits(a)} {_literal(k, a.width)})" for a, k in zip(args, key, strict=True) if a.width]
        return f"(and true {' '.join(tests)})"

    def _abstract(self, term: Term) -> str:
        self.abstracted.append(term)
        if term.op == "fold":
            return self.declare(_own_sort(term.width), note="fold")
        function = term.op, term.data
        result = self._apply(function, term.args, term.width, term.op)
        if (term.data.op if term.op == "frelaxed" else term.op) in _COMMUTATIVE:
            a, b, *rest = term.args
            self.require(f"(= {result} {self._apply(function, (b, a, *rest), term.width, term.op)})")
        return result

    def _apply(self, function: Hashable, operands: Sequence[Term], width: int, note: str) -> str:
        args = [arg for arg in operands if arg.width]
        key = (function, width, *[arg.width for arg in args])
        if key not in self._functions:
            self._functions[key] = self.declare(_own_sort(width), " ".join(_sort(arg.width) for arg in args), note)
        return f"({self._functions[key]} {' '.join(map(self.bits, args))})" if args else self._functions[key]


def _first(cases: list[tuple[str, int]], default: int, width: int) -> str:
    """The value of the first case that holds."""
    opening = "".join(f"(ite {test} {_literal(value % (1 << width), width)} " for test, value in cases)
    return opening + _literal(default % (1 << width), width) + ")" * len(cases)


def model_terms(symbols: Sequence[Term]) -> list[Term]:
    """The terms whose values make up a model."""
    return list(dict.fromkeys(term for symbol in symbols for term in (symbol, *symbol.args) if term.value is None))


def read_model(symbols: Sequence[Term], values: Sequence[int]) -> Model:
    """The model in which `model_terms(symbols)` have these values."""
    known = {term: value % (1 << term.width) for term, value in zip(model_terms(symbols), values, strict=True)}
    model = Model()
    for symbol in symbols:
        table = model.tables.setdefault(symbol.data, Table())
        if symbol.args:
            table.entries[tuple(known.get(arg, arg.value or 0) for arg in symbol.args)] = known[symbol]
        else:
            table.default = known[symbol]
    return model
