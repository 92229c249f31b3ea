"""The grammar of types and attributes, and what each of its rules builds. Bad input raises ValueError."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from lark import Lark, Token, Transformer, v_args

from foldproof.semantics.ir import affine, numbers
from foldproof.semantics.ir.attributes import (
    AffineExpr,
    AffineMap,
    ArrayAttr,
    Attribute,
    DenseArray,
    DenseElements,
    DictAttr,
    IntAttr,
    IntegerSet,
    OtherAttr,
    StridedLayout,
    SymbolRef,
    TypeAttr,
    UnitAttr,
)
from foldproof.semantics.ir.types import (
    I1,
    FunctionType,
    MemRefType,
    OtherType,
    ShapedType,
    TensorType,
    Type,
    VectorType,
)
from foldproof.semantics.ir.words import name_of, number_attribute, scalar_type, string_attribute

GRAMMAR = r"""
?type: plain_type
    | type_list "->" plain_type                     -> function
    | type_list "->" type_list                      -> function
type_list: "(" _list{type}? ")"
?plain_type: WORD                                   -> scalar
    | TYPE                                          -> given
    | "tensor" "<" SHAPE type ("," attribute)? ">"  -> tensor
    | "memref" "<" SHAPE type ("," attribute)* ">"  -> memref
    | "vector" "<" SHAPE type ">"                   -> vector
    | "complex" "<" type ">"                        -> complex
    | "tuple" "<" _list{type}? ">"                  -> product

?attribute: type                                    -> type_attribute
    | dictionary
    | ATTRIBUTE                                     -> given
    | CONSTANT                                      -> constant
    | literal (":" type)?                           -> number
    | STRING (":" type)?                            -> string
    | DIALECT (":" type)?                           -> dialect
    | ELEMENTS ":" type                             -> elements
    | SYMBOL ("::" SYMBOL)*                         -> symbol
    | "[" _list{attribute}? "]"                     -> array
    | "array" "<" type (":" _list{item})? ">"       -> dense_array
    | "strided" "<" "[" sizes "]" ("," WORD ":" size)? ">"        -> strided
    | "affine_map" "<" variables "->" "(" _list{sum}? ")" ">"     -> affine_map
    | "affine_set" "<" variables ":" "(" _list{constraint}? ")" ">" -> affine_set
dictionary: "{" _list{entry}? "}"
entry: (WORD | STRING | CONSTANT | OPERATOR) ("=" attribute)?
?literal: NUMBER | "-" NUMBER                       -> negative
?item: literal | CONSTANT
sizes: _list{size}?
size: literal | "?"

variables: "(" names ")" ("[" names "]")?
names: _list{WORD}?
constraint: sum COMPARISON sum
?sum: term | sum "+" term -> add | sum "-" term -> subtract
?term: factor | term "*" factor -> multiply | term OPERATOR factor -> divide
?factor: WORD -> variable | NUMBER -> integer | "-" factor -> negate | "(" sum ")"

_list{x}: x ("," x)*
%declare WORD TYPE SHAPE ATTRIBUTE CONSTANT NUMBER STRING DIALECT ELEMENTS SYMBOL OPERATOR COMPARISON
"""


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    def given(self, token: Token) -> Any:
        return token.value

    def type_list(self, *items: Any) -> tuple[Any, ...]:
        return items

    sizes = names = variables = constraint = type_list

    def function(self, inputs: tuple[Type, ...], results: Type | tuple[Type, ...]) -> Type:
        return FunctionType(inputs, results if isinstance(results, tuple) else (results,))

    def scalar(self, word: Token) -> Type:
        return scalar_type(word.value)

    def tensor(self, shape: Token, element: Type, encoding: Attribute | None = None) -> Type:
        if isinstance(element, TensorType | FunctionType):
            raise ValueError(f"a tensor cannot hold {element}")
        return TensorType(_shape(shape), element, encoding)

    def memref(self, shape: Token, element: Type, *rest: Attribute) -> Type:
        sizes, extras = _shape(shape), list(rest)
        has_layout = len(extras) == 2 or (extras and isinstance(extras[0], AffineMap | StridedLayout))
        layout = extras.pop(0) if has_layout else None
        if len(extras) > 1 or isinstance(element, TensorType | FunctionType):
            raise ValueError("a memref takes an element type, a layout and a memory space")
        rank = len(sizes or ())
        if (isinstance(layout, AffineMap) and layout.dims != rank) or (
            isinstance(layout, StridedLayout) and len(layout.strides) != rank
        ):
            raise ValueError("the layout does not match the rank of the memref")
        if layout == AffineMap(rank, 0, tuple(AffineExpr("dim", axis) for axis in range(rank))):
            layout = None
        space = extras[0] if extras else None
        return MemRefType(sizes, element, layout, None if isinstance(space, IntAttr) and not space.value else space)

    def vector(self, shape: Token, element: Type) -> Type:
        texts = shape.split("x")[:-1]
        sizes = tuple(_size(text.strip("[]")) or 0 for text in texts if text != "*")
        if len(sizes) != len(texts) or 0 in sizes:
            raise ValueError("the sizes of a vector are positive constants")
        if isinstance(element, ShapedType | FunctionType):
            raise ValueError(f"a vector cannot hold {element}")
        return VectorType(sizes, element, frozenset(axis for axis, text in enumerate(texts) if "[" in text))

    def complex(self, element: Type) -> Type:
        return OtherType("complex", str(element))

    def product(self, *types: Type) -> Type:
        return OtherType("tuple", ", ".join(map(str, types))) if types else OtherType("tuple<>")

    def type_attribute(self, type: Type) -> Attribute:
        return TypeAttr(type)

    def constant(self, word: Token) -> Attribute:
        return UnitAttr() if word == "unit" else IntAttr(int(word == "true"), I1)

    def negative(self, digits: Token) -> str:
        return f"-{digits}"

    def number(self, text: str, type: Type | None = None) -> Attribute:
        return number_attribute(str(text), type)

    def string(self, literal: Token, type: Type | None = None) -> Attribute:
        return OtherAttr(literal.value, "", type) if type else string_attribute(literal.value)

    def dialect(self, token: Token, type: Type | None = None) -> Attribute:
        name, body = token.value
        return OtherAttr(name, body, type)

    def elements(self, token: Token, type: Type) -> Attribute:
        keyword, body, resource = token.value
        if not isinstance(type, ShapedType) or type.shape is None or None in type.shape:
            raise ValueError(f"{keyword}<…> needs a type with a static shape")
        shape, values = tuple(size or 0 for size in type.shape), None
        if not isinstance(type.element, OtherType | ShapedType):
            read = {"dense": numbers.dense, "sparse": numbers.sparse, "dense_resource": numbers.resource}[keyword]
            with suppress(numbers.Ambiguous):
                values = read(resource if keyword == "dense_resource" else body, shape, type.element)
        if values is not None:
            return DenseElements(type, values)
        # A resource that cannot be decoded is named after its data, so that a change to the data still shows.
        return OtherAttr(keyword, f"data_{sha256(resource.encode()).hexdigest()}" if resource else body, type)

    def symbol(self, *names: Token) -> Attribute:
        return SymbolRef(tuple(name_of(name[1:]) for name in names))

    def array(self, *items: Attribute) -> Attribute:
        return ArrayAttr(items)

    def dense_array(self, element: Type, *items: str) -> Attribute:
        return DenseArray(element, tuple(numbers.number(str(item), element) for item in items))

    def size(self, text: str = "?") -> int | None:
        return _size(text)

    def strided(self, strides: tuple[int | None, ...], word: str = "offset", offset: int | None = 0) -> Attribute:
        if str(word) != "offset":
            raise ValueError(f"expected 'offset', found '{word}'")
        return StridedLayout(strides, offset)

    def entry(self, name: Token, value: Attribute | None = None) -> tuple[str, Attribute]:
        return name_of(name.value), value or UnitAttr()

    def dictionary(self, *entries: tuple[str, Attribute]) -> Attribute:
        if len(dict(entries)) != len(entries):
            raise ValueError("this dictionary has a name twice")
        return DictAttr(tuple(sorted(entries, key=lambda entry: entry[0])))

    def affine_map(self, variables: affine.Variables, *results: affine.Tree) -> Attribute:
        return AffineMap(*affine.counts(variables), affine.resolve(results, variables))

    def affine_set(self, variables: affine.Variables, *constraints: tuple[affine.Tree, str, affine.Tree]) -> Attribute:
        sides = [self.subtract(b, a) if sign == "<=" else self.subtract(a, b) for a, sign, b in constraints]
        equal = (sign == "==" for _, sign, _ in constraints)
        return IntegerSet(*affine.counts(variables), tuple(zip(affine.resolve(sides, variables), equal, strict=True)))

    def variable(self, word: Token) -> affine.Tree:
        return str(word)

    def integer(self, digits: Token) -> affine.Tree:
        return numbers.integer(digits)

    def add(self, left: affine.Tree, right: affine.Tree) -> affine.Tree:
        return left if right == 0 else ("+", left, right)

    def subtract(self, left: affine.Tree, right: affine.Tree) -> affine.Tree:
        return self.add(left, self.negate(right))

    def negate(self, operand: affine.Tree) -> affine.Tree:
        return affine.negated(operand)

    def multiply(self, left: affine.Tree, right: affine.Tree) -> affine.Tree:
        return ("*", left, right)

    def divide(self, left: affine.Tree, operator: Token, right: affine.Tree) -> affine.Tree:
        return (str(operator), left, right)


def _size(text: str) -> int | None:
    size = None if text == "?" else numbers.integer(text)
    if size is not None and abs(size) >= 2**63:
        raise ValueError("this size does not fit in 64 bits")
    return size


def _shape(text: str) -> tuple[int | None, ...] | None:
    if re.search(r"\[|\*", text) and str(text) != "*x":
        raise ValueError("expected sizes that are numbers or '?'")
    return None if str(text) == "*x" else tuple(_size(size) for size in text.split("x")[:-1])


def cache_file(name: str) -> str | bool:
    """Where lark may keep a parser's tables. It unpickles them, so only a folder that no one else can write will do."""
    with suppress(OSError, RuntimeError, AttributeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "foldproof"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if status.st_uid == os.getuid() and not status.st_mode & 0o022:
            return str(folder / f"{name}.lark-cache")
    return False


@cache
def parser() -> Lark:
    starts = ["type", "attribute", "dictionary"]
    return Lark(GRAMMAR, parser="lalr", lexer="basic", start=starts, transformer=_Builder(), cache=cache_file("mlir"))
