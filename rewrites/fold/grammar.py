"""The grammar of one line of a rule."""

from dataclasses import replace
from functools import cache

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from foldproof.semantics.errors import InputError, Span

_GRAMMAR = r"""
statement: results "=" (operation | generic | typed)
when: "when" expr
define: "define" NAME "(" NAME ("," NAME)* ")" "=" expr

results: result ("," result)*
result: VALUE [":" NUMBER]
operation: OP operands words [ATTRIBUTES] [":" (types | signature)]
generic: QUOTED_OP "(" operands ")" words [ATTRIBUTES] [":" signature]
operands: (expr ("," expr)* ("to" "[" expr ("," expr)* "]")?)?
words: (WORD | FLAGS)*
types: TYPE (("," | "to") TYPE)*
signature: "(" [types] ")" "->" (types | "(" types ")")

?typed: expr | expr ":" TYPE
?expr: either | either "if" either "else" expr -> conditional
?either: both | either OR both -> binary
?both: negated | both AND negated -> binary
?negated: compared | NOT negated -> unary
?compared: union | union ((COMPARE | UNSIGNED) union)+ -> comparisons
?union: toggled | union BAR toggled -> binary
?toggled: masked | toggled CARET masked -> binary
?masked: shifted | masked AMPERSAND shifted -> binary
?shifted: sum | shifted SHIFT sum -> binary
?sum: term | sum (PLUS | MINUS) term -> binary
?term: factor | term (STAR | SLASH | PERCENT) factor -> binary
?factor: atom | (MINUS | TILDE) factor -> unary
?atom: "(" typed ")"
     | (VALUE | NUMBER | NAME) -> leaf
     | (NAME | CALLED_OP) "(" typed ("," typed)* ")" -> call

OR.3: /or\b|\|\|/
AND.3: /and\b|&&/
NOT.3: /not\b|!(?!=)/
SHIFT.2: "<<" | ">>"
COMPARE: "==" | "!=" | "<=" | ">=" | "<" | ">"
UNSIGNED.5: /u[<>]=?/
BAR: "|"
CARET: "^"
AMPERSAND: "&"
PLUS: "+"
MINUS: "-"
STAR: "*"
SLASH: "/"
PERCENT.1: /%(?=[ (])/
TILDE: "~"
VALUE: /%[\w$.-]+(#[0-9]+)?/
NUMBER: /0x[0-9a-fA-F]{1,1000}|0b[01]{1,1000}|[0-9]{1,1000}(\.[0-9]*)?([eE][-+]?[0-9]+)?/
CALLED_OP.6: /[a-z_]\w*(\.\w+)+(?=\()/
OP.5: /[a-z_]\w*(\.\w+)+/
QUOTED_OP: /"[\w.]+"/
FLAGS.4: /[a-z]\w*\s*<[a-z_, ]*>/
NAME.2: /[A-Za-z_]\w*/
WORD: /(?!(if|else|to)\b)[a-z_]\w*/
TYPE: /[A-Za-z!][\w.]*(<[^>]*>)?/
ATTRIBUTES.4: /<\{.*\}>|\{.*\}/

%ignore /[ \t]+/
"""
_HINTS = {
    "VALUE": "a value such as %x",
    "NUMBER": "an operand",
    "TYPE": "a type",
    "NAME": "a name",
    "EQUAL": "'='",
    "RPAR": "')'",
    "RSQB": "']'",
    "ELSE": "`else`",
    "COMMA": "','",
    "LPAR": "'('",
}


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start=["statement", "when", "define"], parser="lalr", cache=True)


def parse(line: Span, goal: str) -> Tree[Token]:
    try:
        return _parser().parse(line.text, start=goal)
    except UnexpectedCharacters as error:
        raise InputError(f"unexpected {error.char!r}", replace(line, column=error.column)) from None
    except UnexpectedToken as error:
        ended = error.token.type == "$END"
        wanted = sorted(error.accepts & _HINTS.keys(), key=list(_HINTS).index)
        hint = "an operand" if "NUMBER" in wanted else _HINTS[wanted[0]] if wanted else "the end of the line"
        found = "the end of the line" if ended else f"'{error.token[:40]}'"
        place = replace(line, column=len(line.text) + 1 if ended else error.column)
        raise InputError(f"expected {hint}, found {found}", place) from None
