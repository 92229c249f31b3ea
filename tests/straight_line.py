"""Short functions for verdict tests, written as lines such as `addf %x, %y fast; mulf %0, %x`."""

import re

FLAGS = r"(?:fast|reassoc|contract|arcp|afn|nnan|ninf|nsz)"


def program(lines, type="f32", result=None):
    """@f of %x, %y, %z and %w. Line k defines %k, and the last line is returned.

    A line's dialect defaults to arith and its type to `type`, trailing words are fast-math flags, and `#1.5` is a
    constant of that type.
    """
    body, constants = [], {}

    def constant(match):
        return constants.setdefault(match[1], f"%c{len(constants)}")

    steps = [" ".join(line.split()) for line in lines.split(";")]
    for number, step in enumerate(steps):
        text, _, types = re.sub(r"#(-?\d[\w.+-]*)", constant, step + " : " * (" : " not in step)).rpartition(" : ")
        if not text.startswith("%"):
            text = re.sub(rf" ({FLAGS}(,{FLAGS})*)$", r" fastmath<\1>", text)
            body.append(f"%{number} = {'' if '.' in text.split()[0] else 'arith.'}{text} : {types or type}")
    returned = text if text.startswith("%") else f"%{len(steps) - 1}"
    wrap = (lambda value: f"dense<{value}>") if "<" in type else str
    head = [f"{name} = arith.constant {wrap(value)} : {type}" for value, name in constants.items()]
    arguments, result = ", ".join(f"%{name}: {type}" for name in "xyzw"), result or type
    return "\n".join([f"func.func @f({arguments}) -> {result} {{", *head, *body, f"return {returned} : {result}", "}"])


def for_spirv(functions, capability="Shader"):
    """A module that names its SPIR-V target."""
    target = f"#spirv.target_env<#spirv.vce<v1.0, [{capability}], []>, #spirv.resource_limits<>>"
    return f"module attributes {{spirv.target_env = {target}}} {{ {functions} }}"
