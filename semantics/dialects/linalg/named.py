"""The loops and indexing maps of each structured op. Its body is its region, which the generic form spells out."""

from collections.abc import Sequence

from foldproof.semantics.dialects.linalg.space import Loops, Map, dims, mentioned
from foldproof.semantics.dialects.linalg.structured import execute
from foldproof.semantics.errors import InputError, Unsupported
from foldproof.semantics.ir.attributes import AffineExpr, AffineMap, ArrayAttr
from foldproof.semantics.ir.ops import Op
from foldproof.semantics.ir.types import MemRefType, TensorType
from foldproof.semantics.registry import op
from foldproof.semantics.run import Run
from foldproof.semantics.values import Shaped, Value

POINTWISE = """
    abs add ceil copy div div_unsigned elementwise elemwise_binary elemwise_unary erf exp fill fill_rng_2d floor log
    map max min mul negf powf reciprocal round rsqrt select sqrt square sub tanh
"""

CONTRACTIONS = {
    "dot": "K K .",
    "matvec": "mK K m",
    "vecmat": "K Kn n",
    "matmul": "mK Kn mn",
    "matmul_unsigned": "mK Kn mn",
    "matmul_transpose_a": "Km Kn mn",
    "matmul_transpose_b": "mK nK mn",
    "quantized_matmul": "mK Kn . . mn",
    "mmt4d": "mKiL nKjL mnij",
    "batch_matvec": "bmK bK bm",
    "batch_vecmat": "bK bKn bn",
    "batch_matmul": "bmK bKn bmn",
    "batch_matmul_transpose_a": "bKm bKn bmn",
    "batch_matmul_transpose_b": "bmK bnK bmn",
    "batch_reduce_matmul": "BmK BKn mn",
    "quantized_batch_matmul": "bmK bKn . . bmn",
    "batch_mmt4d": "bmKiL bnKjL bmnij",
    "conv_1d": "w W w",
    "conv_2d": "hw HW hw",
    "conv_3d": "dhw DHW dhw",
    "conv_1d_nwc_wcf": "nwC WCf nwf",
    "conv_1d_ncw_fcw": "nCw fCW nfw",
    "conv_2d_nhwc_hwcf": "nhwC HWCf nhwf",
    "conv_2d_nhwc_hwcf_q": "nhwC HWCf . . nhwf",
    "conv_2d_nhwc_fhwc": "nhwC fHWC nhwf",
    "conv_2d_nhwc_fhwc_q": "nhwC fHWC . . nhwf",
    "conv_2d_nchw_fchw": "nChw fCHW nfhw",
    "conv_2d_nchw_fchw_q": "nChw fCHW . . nfhw",
    "conv_2d_ngchw_fgchw": "ngChw fgCHW ngfhw",
    "conv_2d_ngchw_gfchw": "ngChw gfCHW ngfhw",
    "conv_2d_ngchw_gfchw_q": "ngChw gfCHW . . ngfhw",
    "conv_2d_nhwgc_gfhwc": "nhwgC gfHWC nhwgf",
    "conv_2d_nhwgc_gfhwc_q": "nhwgC gfHWC . . nhwgf",
    "conv_3d_ndhwc_dhwcf": "ndhwC DHWCf ndhwf",
    "conv_3d_ndhwc_dhwcf_q": "ndhwC DHWCf . . ndhwf",
    "conv_3d_ncdhw_fcdhw": "nCdhw fCDHW nfdhw",
    "depthwise_conv_1d_nwc_wc": "nwc Wc nwc",
    "depthwise_conv_1d_ncw_cw": "ncw cW ncw",
    "depthwise_conv_1d_nwc_wcm": "nwc Wcm nwcm",
    "depthwise_conv_2d_nhwc_hwc": "nhwc HWc nhwc",
    "depthwise_conv_2d_nhwc_hwc_q": "nhwc HWc . . nhwc",
    "depthwise_conv_2d_nchw_chw": "nchw cHW nchw",
    "depthwise_conv_2d_nhwc_hwcm": "nhwc HWcm nhwcm",
    "depthwise_conv_2d_nhwc_hwcm_q": "nhwc HWcm . . nhwcm",
    "depthwise_conv_3d_ndhwc_dhwc": "ndhwc DHWc ndhwc",
    "depthwise_conv_3d_ncdhw_cdhw": "ncdhw cDHW ncdhw",
    "depthwise_conv_3d_ndhwc_dhwcm": "ndhwc DHWcm ndhwcm",
} | {
    f"pooling_{layout}_{kind}": f"{layout} {layout.strip('nc').upper()} {layout}"
    for layouts, kinds in (
        ("nwc nhwc", "sum max min max_unsigned min_unsigned"),
        ("ncw nchw", "sum max"),
        ("ndhwc", "sum max min"),
    )
    for layout in layouts.split()
    for kind in kinds.split()
}
"""The loop that indexes each dimension of each operand; a dot is a scalar.

Capitals are reductions, in the order in which the second operand has them. In the first operand, `d`, `h` and `w` are
windows: `w` stands for `w * stride + W * dilation`.
"""


def _rank(op: Op, number: int) -> int:
    type = op.operands[number].type
    return len(type.shape or ()) if isinstance(type, TensorType | MemRefType) else 0


def _given_maps(op: Op) -> tuple[list[Map], int]:
    """The op's own indexing maps, and their number of loops."""
    items = op.need("indexing_maps", ArrayAttr).items
    maps = [item for item in items if isinstance(item, AffineMap) and not item.symbols]
    if len(maps) != len(op.operands) or len({map.dims for map in maps}) != 1:
        raise InputError(f"{op.name} needs an indexing map for each operand, all over the same loops", op.span)
    return [map.results for map in maps], maps[0].dims


def _into_one(run: Run, op: Op, values: Sequence[Value], maps: Sequence[Map], loops: int) -> list[Shaped]:
    """A loop that does not index the output is a reduction. The region already holds what the attributes ask for."""
    op.ignore("operandSegmentSizes", "cast", "kind", "fun")
    kept = mentioned(maps[-1])
    return execute(run, op, values, 1, Loops(maps, [loop not in kept for loop in range(loops)]))


@op("linalg.generic")
def generic(run: Run, op: Op, *values: Value) -> list[Shaped]:
    op.ignore("doc", "library_call")
    kinds = [str(kind) for kind in op.need("iterator_types", ArrayAttr).items]
    if not all("parallel" in kind or "reduction" in kind for kind in kinds):
        raise Unsupported(f"this iterator type on {op.name}")
    maps, loops = _given_maps(op) if values else ([], len(kinds))
    if loops != len(kinds):
        raise InputError(f"{op.name} needs an iterator type for each loop", op.span)
    return execute(run, op, values, len(op.segments(values)[1]), Loops(maps, ["reduction" in kind for kind in kinds]))


@op(*(f"linalg.{name}" for name in POINTWISE.split()))
def pointwise(run: Run, op: Op, *values: Value) -> list[Shaped]:
    if "indexing_maps" in op.attributes:
        return _into_one(run, op, values, *_given_maps(op))
    return _into_one(run, op, values, [dims(range(_rank(op, n))) for n in range(len(values))], _rank(op, -1))


@op("linalg.contract", *(f"linalg.{name}" for name in CONTRACTIONS))
def contraction(run: Run, op: Op, *values: Value) -> list[Shaped]:
    if op.name == "linalg.contract" or "indexing_maps" in op.attributes:
        return _into_one(run, op, values, *_given_maps(op))
    operands = CONTRACTIONS[op.name.removeprefix("linalg.")].replace(".", "").split(" ")
    loops = operands[-1] + "".join(filter(str.isupper, operands[1]))
    maps = [list(dims([loops.index(letter) for letter in operand])) for operand in operands]
    windows = [letter for letter in operands[0] if letter in "dhw"]
    strides, dilations = (op.integers(name) or (1,) * len(windows) for name in ("strides", "dilations"))
    if not len(windows) == len(strides) == len(dilations):
        raise InputError(f"{op.name} needs {len(windows)} strides and dilations", op.span)
    for letter, *factors in zip(windows, strides, dilations, strict=True):
        steps = zip(dims([loops.index(letter), loops.index(letter.upper())]), factors, strict=True)
        scaled = tuple(AffineExpr("*", 0, (loop, AffineExpr("constant", factor))) for loop, factor in steps)
        maps[0][operands[0].index(letter)] = AffineExpr("+", 0, scaled)
    return _into_one(run, op, values, list(map(tuple, maps)), len(loops))


def _without_dimensions(op: Op, rank: int) -> Map:
    return dims([loop for loop in range(rank) if loop not in op.integers("dimensions")])


@op("linalg.reduce")
def reduce(run: Run, op: Op, *values: Value) -> list[Shaped]:
    rank, half = _rank(op, 0), len(values) // 2
    op.ignore("operandSegmentSizes")
    maps = [dims(range(rank))] * half + [_without_dimensions(op, rank)] * half
    return execute(run, op, values, half, Loops(maps, [loop in op.integers("dimensions") for loop in range(rank)]))


@op("linalg.broadcast")
def broadcast(run: Run, op: Op, *values: Value) -> list[Shaped]:
    rank = _rank(op, -1)
    op.ignore("dimensions")
    return _into_one(run, op, values, [_without_dimensions(op, rank), dims(range(rank))], rank)


@op("linalg.transpose")
def transpose(run: Run, op: Op, *values: Value) -> list[Shaped]:
    order = op.integers("permutation")
    if sorted(order) != list(range(len(order))):
        raise InputError(f"{op.name} needs a permutation", op.span)
    return _into_one(run, op, values, [dims(range(len(order))), dims(order)], len(order))
