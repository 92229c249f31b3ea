// Miscompiles, and right changes that look like them: lowerings to llvm and spirv. The expectations are model-labelled.

// With a = -9223372036854775808 and b = 5 the source gives -1844674407370955161, while the target negates a, which
// wraps, and gives 1844674407370955161.
// Pass: --convert-index-to-llvm (seen in mlir-opt 22, 19, 16). Report: llvm/llvm-project#215696.
// expect: refuted index_width=64
func.func @src_index_ceildivs_llvm_min_dividend(%a: index, %b: index) -> index {
  %r = index.ceildivs %a, %b
  func.return %r : index
}
func.func @tgt_index_ceildivs_llvm_min_dividend(%arg0: index, %arg1: index) -> index {
  %0 = builtin.unrealized_conversion_cast %arg1 : index to i64
  %1 = builtin.unrealized_conversion_cast %arg0 : index to i64
  %2 = "llvm.mlir.constant"() <{value = 0 : i64}> : () -> i64
  %3 = "llvm.mlir.constant"() <{value = 1 : i64}> : () -> i64
  %4 = "llvm.mlir.constant"() <{value = -1 : i64}> : () -> i64
  %5 = "llvm.icmp"(%0, %2) <{predicate = 4 : i64}> : (i64, i64) -> i1
  %6 = "llvm.select"(%5, %4, %3) <{fastmathFlags = #llvm.fastmath<none>}> : (i1, i64, i64) -> i64
  %7 = "llvm.add"(%1, %6) <{overflowFlags = 0 : i32}> : (i64, i64) -> i64
  %8 = "llvm.sdiv"(%7, %0) : (i64, i64) -> i64
  %9 = "llvm.add"(%8, %3) <{overflowFlags = 0 : i32}> : (i64, i64) -> i64
  %10 = "llvm.sub"(%2, %1) <{overflowFlags = 0 : i32}> : (i64, i64) -> i64
  %11 = "llvm.sdiv"(%10, %0) : (i64, i64) -> i64
  %12 = "llvm.sub"(%2, %11) <{overflowFlags = 0 : i32}> : (i64, i64) -> i64
  %13 = "llvm.icmp"(%1, %2) <{predicate = 4 : i64}> : (i64, i64) -> i1
  %14 = "llvm.icmp"(%13, %5) <{predicate = 0 : i64}> : (i1, i1) -> i1
  %15 = "llvm.icmp"(%1, %2) <{predicate = 1 : i64}> : (i64, i64) -> i1
  %16 = "llvm.and"(%14, %15) : (i1, i1) -> i1
  %17 = "llvm.select"(%16, %9, %12) <{fastmathFlags = #llvm.fastmath<none>}> : (i1, i64, i64) -> i64
  %18 = builtin.unrealized_conversion_cast %17 : i64 to index
  func.return %18 : index
}

// -----

// With a = -7 and b = 2 the source gives -4, while the target selects the wrong arm and gives -3.
// Pass: --convert-index-to-spirv (seen in mlir-opt 22, 19). Report: llvm/llvm-project#214770.
// expect: refuted index_width=32
func.func @src_index_floordivs_spirv_select_swapped(%a: index, %b: index) -> index {
  %r = index.floordivs %a, %b
  func.return %r : index
}
func.func @tgt_index_floordivs_spirv_select_swapped(%arg0: index, %arg1: index) -> index {
  %0 = builtin.unrealized_conversion_cast %arg1 : index to i32
  %1 = builtin.unrealized_conversion_cast %arg0 : index to i32
  %cst0_i32 = "spirv.Constant"() <{value = 0 : i32}> : () -> i32
  %cst1_i32 = "spirv.Constant"() <{value = 1 : i32}> : () -> i32
  %cst-1_i32 = "spirv.Constant"() <{value = -1 : i32}> : () -> i32
  %2 = "spirv.SLessThan"(%0, %cst0_i32) : (i32, i32) -> i1
  %3 = "spirv.Select"(%2, %cst1_i32, %cst-1_i32) : (i1, i32, i32) -> i32
  %4 = "spirv.ISub"(%3, %1) : (i32, i32) -> i32
  %5 = "spirv.SDiv"(%4, %0) : (i32, i32) -> i32
  %6 = "spirv.ISub"(%cst-1_i32, %5) : (i32, i32) -> i32
  %7 = "spirv.SDiv"(%1, %0) : (i32, i32) -> i32
  %8 = "spirv.SLessThan"(%1, %cst0_i32) : (i32, i32) -> i1
  %9 = "spirv.LogicalNotEqual"(%8, %2) : (i1, i1) -> i1
  %10 = "spirv.INotEqual"(%1, %cst0_i32) : (i32, i32) -> i1
  %11 = "spirv.LogicalAnd"(%9, %10) : (i1, i1) -> i1
  %12 = "spirv.Select"(%11, %7, %6) : (i1, i32, i32) -> i32
  %13 = builtin.unrealized_conversion_cast %12 : i32 to index
  func.return %13 : index
}

// -----

// Any value refines poison.
// expect: proved
func.func @src_poison_to_spirv_undef() -> i32 {
  %p = ub.poison : i32
  func.return %p : i32
}
func.func @tgt_poison_to_spirv_undef() -> i32 {
  %p = "spirv.Undef"() : () -> i32
  func.return %p : i32
}

// -----

// With n = 0 and x = 5 the source runs no iteration and gives 5, while the target loads a variable that was never
// written.
// Pass: --convert-scf-to-spirv (seen in mlir-opt 22, 19). Report: llvm/llvm-project#211981.
// expect: refuted
func.func @src_scf_for_spirv_zero_trip_result(%n: i32, %x: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %x) -> (i32) : i32 {
    %s = arith.addi %acc, %acc : i32
    scf.yield %s : i32
  }
  func.return %r : i32
}
"spirv.func"() <{function_control = #spirv.function_control<None>, function_type = (i32, i32) -> i32, sym_name = "tgt_scf_for_spirv_zero_trip_result"}> ({
^bb0(%arg0: i32, %arg1: i32):
  %cst0_i32 = "spirv.Constant"() <{value = 0 : i32}> : () -> i32
  %cst1_i32 = "spirv.Constant"() <{value = 1 : i32}> : () -> i32
  %0 = "spirv.Variable"() <{storage_class = #spirv.storage_class<Function>}> : () -> !spirv.ptr<i32, Function>
  "spirv.mlir.loop"() <{loop_control = #spirv.loop_control<None>}> ({
    "spirv.Branch"(%cst0_i32, %arg1)[^bb1] : (i32, i32) -> ()
  ^bb1(%2: i32, %3: i32):
    %4 = "spirv.SLessThan"(%2, %arg0) : (i32, i32) -> i1
    "spirv.BranchConditional"(%4)[^bb2, ^bb3] <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (i1) -> ()
  ^bb2:
    %5 = "spirv.IAdd"(%3, %3) : (i32, i32) -> i32
    "spirv.Store"(%0, %5) : (!spirv.ptr<i32, Function>, i32) -> ()
    %6 = "spirv.IAdd"(%2, %cst1_i32) : (i32, i32) -> i32
    "spirv.Branch"(%6, %5)[^bb1] : (i32, i32) -> ()
  ^bb3:
    "spirv.mlir.merge"() : () -> ()
  }) : () -> ()
  %1 = "spirv.Load"(%0) : (!spirv.ptr<i32, Function>) -> i32
  "spirv.ReturnValue"(%1) : (i32) -> ()
}) : () -> ()

// -----

// With x = 200 the source reads the low byte as -56 and gives -56.0, while the target converts the masked 32-bit
// container and gives 200.0.
// Pass: --convert-arith-to-spirv (seen in mlir-opt 22, 19, 16). Report: llvm/llvm-project#186136.
// expect: refuted
func.func @src_sitofp_spirv_emulated_byte(%x: i32) -> f32 {
  %b = arith.trunci %x : i32 to i8
  %r = arith.sitofp %b : i8 to f32
  func.return %r : f32
}
func.func @tgt_sitofp_spirv_emulated_byte(%arg0: i32) -> f32 {
  %cst255_i32 = "spirv.Constant"() <{value = 255 : i32}> : () -> i32
  %0 = "spirv.BitwiseAnd"(%arg0, %cst255_i32) : (i32, i32) -> i32
  %1 = "spirv.ConvertSToF"(%0) : (i32) -> f32
  func.return %1 : f32
}

// -----

// Both are an arbitrary value.
// expect: proved
func.func @src_spirv_undef_to_frozen_poison() -> i32 {
  %p = "spirv.Undef"() : () -> i32
  func.return %p : i32
}
func.func @tgt_spirv_undef_to_frozen_poison() -> i32 {
  %p = ub.poison : i32
  %v = llvm.freeze %p : i32
  func.return %v : i32
}

// -----

// Poison is less defined than an arbitrary value.
// expect: refuted kind=poison
func.func @src_spirv_undef_to_poison() -> i32 {
  %p = "spirv.Undef"() : () -> i32
  func.return %p : i32
}
func.func @tgt_spirv_undef_to_poison() -> i32 {
  %p = ub.poison : i32
  func.return %p : i32
}
