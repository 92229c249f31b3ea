"""Checks an op against its signature, and the ops in its regions against their place there."""

from collections.abc import Sequence

from foldproof.semantics.errors import InputError
from foldproof.semantics.ir.attributes import DenseArray
from foldproof.semantics.ir.ops import SSA, Block, Op, Region
from foldproof.semantics.ir.signature import Bindings, Body, Signature, Slot, Types, grouped, match_slots
from foldproof.semantics.ir.table import signature_of

_FUNCTION = frozenset({"function", "isolated"})
_ORDERED = ("affine", "bufferization", "linalg", "llvm", "memref", "shape", "spirv", "tensor", "vector")
"""Dialects with semantics but no table. An op of any other unknown dialect may have graph regions."""


def traits(name: str) -> frozenset[str]:
    """Those of the op's signature, or what the name of an op without one suggests."""
    if signature := signature_of(name):
        return signature.traits
    if name in ("llvm.func", "spirv.func", "gpu.func"):
        return _FUNCTION
    ordered = name.endswith(".func") or (name.partition(".")[0] in _ORDERED and not name.endswith(".module"))
    return frozenset() if ordered else frozenset({"graph"})


def verify(op: Op) -> None:
    """Raises InputError. Also gives the op's attributes the form that MLIR prints, defaults included."""
    signature = signature_of(op.name)
    try:
        if signature and signature.upgrade:
            signature.upgrade(op)
        for region in op.regions:
            _check_blocks(op, region)
        if signature:
            _check_signature(op, signature)
    except ValueError as error:
        raise InputError(f"{op.name}: {error}", op.span) from None


def operand_groups(op: Op, signature: Signature) -> dict[str, tuple[SSA, ...]]:
    if not signature.segmented:
        return grouped(signature.operands, op.operands, "operands")
    sizes = op.attributes.get("operandSegmentSizes")
    if not isinstance(sizes, DenseArray):
        raise ValueError("the attribute operandSegmentSizes is missing")
    return grouped(signature.operands, op.operands, "operands", sizes.values)


def types_by_slot(groups: dict[str, tuple[SSA, ...]]) -> dict[str, Types]:
    return {name: tuple([value.type for value in values]) for name, values in groups.items()}


def _check_signature(op: Op, signature: Signature) -> None:
    for name, kind in signature.attributes.items():
        given = op.attributes.get(name, kind.default)
        if given is None:
            if not kind.optional:
                raise ValueError(f"the attribute {name} is missing")
        elif normal := kind.normal(given):
            op.attributes[name] = normal
        else:
            raise ValueError(f"the attribute {name} cannot be {str(given)[:80]}")
    groups = operand_groups(op, signature) | grouped(signature.results, op.results, "results")
    bindings = signature.match(types_by_slot(groups), op.attributes)
    if op.successors and not signature.successors:
        raise ValueError("it cannot have successors")
    if op.regions or signature.regions:
        regions = grouped(signature.regions, op.regions, "regions")
        for body in signature.regions:
            for region in regions[body.name]:
                _check_body(op, body, region, bindings)
    if signature.successors and not op.successors:
        raise ValueError("it needs a successor")
    if signature.check and not op.successors:
        signature.check(op)


def _check_body(op: Op, body: Body, region: Region, bindings: Bindings) -> None:
    if not region.blocks:
        if body.count != "optional":
            raise ValueError(f"the region {body.name} is empty")
        return
    if body.single_block and len(region.blocks) > 1:
        raise ValueError(f"the region {body.name} must have one block")
    if body.arguments is not None:
        _check_values(body.arguments, region.blocks[0].arguments, bindings, f"arguments of {body.name}")
    for block in region.blocks if body.terminator else ():
        last = block.ops[-1]
        if last.name != body.terminator:
            if body.single_block:
                raise InputError(f"the region {body.name} of {op.name} must end with {body.terminator}", last.span)
        elif body.yields is not None:
            try:
                _check_values(body.yields, last.operands, bindings, "operands")
            except ValueError as error:
                raise InputError(f"{last.name} does not fit its {op.name}: {error}", last.span) from None


def _check_values(slots: Sequence[Slot], values: Sequence[SSA], bindings: Bindings, what: str) -> None:
    match_slots(slots, types_by_slot(grouped(slots, values, what)), bindings)


def _check_blocks(parent: Op, region: Region) -> None:
    needs_terminator = len(region.blocks) > 1 or "graph" not in traits(parent.name)
    for block in region.blocks:
        for op in block.ops:
            _check_place(op, parent, block)
        last = block.ops[-1] if block.ops else None
        if last and region.blocks[0] in last.successors:
            raise InputError("the entry block cannot be branched to", last.span)
        known = signature_of(last.name) if last else None
        if needs_terminator and (last is None or (known and "terminator" not in known.traits)):
            example = ", such as return" if "function" in traits(parent.name) else ""
            raise InputError(f"a block of {parent.name} must end with a terminator{example}", (last or parent).span)


def _check_place(op: Op, parent: Op, block: Block) -> None:
    signature = signature_of(op.name)
    if op is not block.ops[-1] and (op.successors or (signature and "terminator" in signature.traits)):
        raise InputError(f"{op.name} must be the last op of its block", op.span)
    if signature and signature.parents and parent.name not in signature.parents:
        raise InputError(f"{op.name} must stand in {' or '.join(signature.parents)}, not {parent.name}", op.span)
    if signature and signature.check and op.successors:  # only now are the arguments of its successors known
        try:
            signature.check(op)
        except ValueError as error:
            raise InputError(f"{op.name}: {error}", op.span) from None
