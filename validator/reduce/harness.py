"""A `main` that calls a refuted function on its counterexample and prints what comes of it, for mlir-runner."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path
from shutil import which

from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.ir.attributes import SymbolRef
from foldproof.semantics.ir.numbers import width_of
from foldproof.semantics.ir.types import (
    FloatType,
    FunctionType,
    IntType,
    MemRefType,
    ShapedType,
    TensorType,
    Type,
    VectorType,
    element_of,
    listed,
)
from foldproof.semantics.program import Function
from foldproof.validator import arguments
from foldproof.validator.loading.opt import Opt
from foldproof.validator.reduce.program import blocks_of, is_function
from foldproof.validator.reduce.retyping import constant
from foldproof.validator.result import Counterexample

BUFFERIZE = (
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries",
    "--convert-bufferization-to-memref",
    "--convert-linalg-to-loops",
)
LOWER = (
    "--lower-vector-mask",
    "--lower-vector-multi-reduction",
    "--convert-vector-to-scf",
    "--expand-strided-metadata",
    "--affine-expand-index-ops",
    "--lower-affine",
    "--scf-forall-to-for",
    "--convert-math-to-funcs",
    "--convert-scf-to-cf",
    "--convert-vector-to-llvm",
    "--convert-math-to-llvm",
    "--convert-math-to-libm",
    "--convert-vector-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)
"""With BUFFERIZE before them for tensors and linalg, these take what foldproof knows down to LLVM, in MLIR 22."""
MAX_ELEMENTS = 4096


def main_for(function: Function, found: Counterexample) -> str:
    """Raises Unsupported, with the reason, if a run cannot show the fault."""
    symbols = function.scope.symbols
    obstacles = {
        "it needs a 32-bit index": found.index_width != 64,
        "it needs an input that is poison": "poison" in " ".join(found.inputs.values()),
        f"it depends on {listed(found.environment)}": found.environment,
        "the program calls a function that has no body": any(
            is_function(f) and not blocks_of(f) for f in symbols.values()
        ),
        "the program has a @main already, or a module of its own": "main" in symbols
        or function.scope.parent
        or function.scope.op.attributes
        or function.op.name != "func.func",
    }
    for reason, stands in obstacles.items():
        if stands:
            raise Unsupported(reason)
    globals_: list[str] = []
    lines: list[str] = []
    inputs = [(f"%in{number}", value.type) for number, value in enumerate(function.arguments)]
    for (name, type), text in zip(inputs, found.inputs.values(), strict=True):
        lines += _input(name, type, text, globals_)
    outputs = [(f"%out{number}", type) for number, type in enumerate(function.result_types)]
    call = f"func.call {SymbolRef((function.name,))}({listed(name for name, _ in inputs)})"
    call += f" : {FunctionType(tuple(type for _, type in inputs), function.result_types)}"
    lines.append(f"{listed(name for name, _ in outputs)} = {call}" if outputs else call)
    for name, type in outputs + [(name, type) for name, type in inputs if isinstance(type, MemRefType)]:
        lines += _printing(name, type)
    return "\n".join([*globals_, "func.func @main() {", *(f"  {line}" for line in lines), "  return", "}\n"])


def _check_type(type: Type) -> None:
    element = element_of(type)
    is_plain = str(element) in ("index", "f16", "bf16", "f32", "f64") or (
        isinstance(element, IntType) and not element.sign and element.width <= 64
    )
    extras = (getattr(type, name, None) for name in ("scalable", "encoding", "layout", "space"))
    if not is_plain or any(extras) or getattr(type, "shape", ()) is None:
        raise Unsupported(f"a value of type {type} cannot be passed or printed")


def _input(name: str, type: Type, text: str, globals_: list[str]) -> Iterator[str]:
    _check_type(type)
    try:
        tables, sizes = arguments.parse(text, type, width_of(element_of(type)), name)
    except InputError:
        raise Unsupported("an input is too large to write out") from None
    if prod(sizes or ()) > MAX_ELEMENTS:
        raise Unsupported("an input is too large to write out")
    values = [tables[name].entries.get(place, tables[name].default) for place in product(*map(range, sizes or ()))]
    if not isinstance(type, TensorType | MemRefType):
        yield f"{name} = arith.constant {constant(type, values)}"
        return
    static = replace(type, shape=tuple(sizes or ()))
    data = constant(TensorType(static.shape, type.element), values or [0])
    if isinstance(type, TensorType):
        yield f"{name}_data = arith.constant {data}"
    else:
        globals_.append(f'memref.global "private" @main_{name[1:]} : {static} = {str(data).rpartition(" : ")[0]}')
        yield f"{name}_data = memref.get_global @main_{name[1:]} : {static}"
    yield f"{name} = {_dialect(type)}.cast {name}_data : {static} to {type}"


def _printing(name: str, type: Type) -> Iterator[str]:
    """Floats are printed as their bits, which hides nothing."""
    _check_type(type)
    if isinstance(type, TensorType | MemRefType):
        axes = range(len(type.shape or ()))
        yield from (f"{name}_{number} = arith.constant {number} : index" for number in range(max(len(axes), 2)))
        for axis in axes:
            yield f"{'  ' * axis}{name}_n{axis} = {_dialect(type)}.dim {name}, {name}_{axis} : {type}"
            yield f"{'  ' * axis}scf.for {name}_i{axis} = {name}_0 to {name}_n{axis} step {name}_1 {{"
        read = "tensor.extract" if isinstance(type, TensorType) else "memref.load"
        body = [f"{name}_e = {read} {name}[{listed(f'{name}_i{axis}' for axis in axes)}] : {type}"]
        yield from ("  " * len(axes) + line for line in [*body, *_printing(f"{name}_e", type.element)])
        yield from ("  " * axis + "}" for axis in reversed(axes))
    elif isinstance(element_of(type), FloatType):
        word = IntType(width_of(element_of(type)))
        bits = replace(type, element=word) if isinstance(type, VectorType) else word
        yield f"{name}_bits = arith.bitcast {name} : {type} to {bits}"
        yield f"vector.print {name}_bits : {bits}"
    else:
        yield f"vector.print {name} : {type}"


def _dialect(type: ShapedType) -> str:
    return "tensor" if isinstance(type, TensorType) else "memref"


def lowering(program: str) -> list[str]:
    """The flags that lower a program and its `main`."""
    if "tensor<" in program or "linalg." in program:
        return [*BUFFERIZE, *LOWER]
    if any(word in program for word in ("vector<", "memref<", "affine.", "math.", "scf.forall")):
        return list(LOWER)
    return ["--convert-scf-to-cf", "--convert-vector-to-llvm", "--convert-to-llvm", "--reconcile-unrealized-casts"]


def runner_command(opt: Opt) -> list[str]:
    """The mlir-runner that was installed with this mlir-opt, and the library that prints."""
    tool = Path(opt.path).resolve()
    runner = which(Path(opt.path).name.replace("mlir-opt", "mlir-runner")) if "mlir-opt" in tool.name else None
    libraries = sorted((tool.parent.parent / "lib").glob("libmlir_c_runner_utils.*"))
    library = libraries[0] if libraries else "libmlir_c_runner_utils.so"
    return [Path(runner).name if runner else "mlir-runner", "--entry-point-result=void", f"--shared-libs={library}"]
