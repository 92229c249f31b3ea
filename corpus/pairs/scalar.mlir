// Miscompiles, and right changes that look like them: scalars. The expectations are model-labelled.

// With x = -100 the source adds 100 twice without overflow and gives 100, while the target adds the wrapped sum -56
// with nsw and gives poison.
// Pass: --canonicalize (seen in mlir-opt 22, 19). Report: llvm/llvm-project#140328.
// expect: refuted
func.func @src_addi_nsw_constants_merged(%x: i8) -> i8 {
  %k = arith.constant 100 : i8
  %a = arith.addi %x, %k overflow<nsw> : i8
  %b = arith.addi %a, %k overflow<nsw> : i8
  return %b : i8
}
func.func @tgt_addi_nsw_constants_merged(%arg0: i8) -> i8 {
  %c-56_i8 = arith.constant -56 : i8
  %0 = arith.addi %arg0, %c-56_i8 overflow<nsw> : i8
  return %0 : i8
}

// -----

// With x = infinity the source gives infinity, while the target converts x to a 64-bit integer and gives poison.
// Pass: --math-expand-ops (seen in mlir-opt 22). Report: llvm/llvm-project#170028.
// expect: refuted
func.func @src_ceil_expansion_infinity_poison(%x: f64) -> f64 {
  %r = math.ceil %x : f64
  return %r : f64
}
func.func @tgt_ceil_expansion_infinity_poison(%arg0: f64) -> f64 {
  %cst = arith.constant 1.000000e+00 : f64
  %cst_0 = arith.constant 0.000000e+00 : f64
  %0 = arith.fptosi %arg0 : f64 to i64
  %1 = arith.sitofp %0 : i64 to f64
  %2 = math.copysign %1, %arg0 : f64
  %3 = arith.cmpf ogt, %arg0, %2 : f64
  %4 = arith.select %3, %cst, %cst_0 : f64
  %5 = arith.addf %2, %4 : f64
  return %5 : f64
}

// -----

// With x = -0.5 the source gives -0.0, while the target gives +0.0.
// Pass: --math-expand-ops (seen in mlir-opt 22). Report: llvm/llvm-project#218111.
// expect: refuted
func.func @src_ceil_expansion_loses_negative_zero(%x: f32) -> f32 {
  %r = math.ceil %x : f32
  return %r : f32
}
func.func @tgt_ceil_expansion_loses_negative_zero(%arg0: f32) -> f32 {
  %cst = arith.constant 1.000000e+00 : f32
  %cst_0 = arith.constant 0.000000e+00 : f32
  %0 = arith.fptosi %arg0 : f32 to i64
  %1 = arith.sitofp %0 : i64 to f32
  %2 = math.copysign %1, %arg0 : f32
  %3 = arith.cmpf ogt, %arg0, %2 : f32
  %4 = arith.select %3, %cst, %cst_0 : f32
  %5 = arith.addf %2, %4 : f32
  return %5 : f32
}

// -----

// With a = -32768 and b = 3 the source gives -10922 and the target gives 10922; with a = 32767 and b = -1 the target
// also divides -32768 by -1, which is UB.
// Pass: --arith-expand (seen in mlir-opt 19, 16, 15). Report: llvm/llvm-project#106519.
// expect: refuted
func.func @src_ceildivsi_expand_min_dividend(%a: i16, %b: i16) -> i16 {
  %r = arith.ceildivsi %a, %b : i16
  return %r : i16
}
func.func @tgt_ceildivsi_expand_min_dividend(%arg0: i16, %arg1: i16) -> i16 {
  %c1_i16 = arith.constant 1 : i16
  %c0_i16 = arith.constant 0 : i16
  %c-1_i16 = arith.constant -1 : i16
  %0 = arith.cmpi sgt, %arg1, %c0_i16 : i16
  %1 = arith.select %0, %c-1_i16, %c1_i16 : i16
  %2 = arith.addi %1, %arg0 : i16
  %3 = arith.divsi %2, %arg1 : i16
  %4 = arith.addi %c1_i16, %3 : i16
  %5 = arith.subi %c0_i16, %arg0 : i16
  %6 = arith.divsi %5, %arg1 : i16
  %7 = arith.subi %c0_i16, %6 : i16
  %8 = arith.cmpi slt, %arg0, %c0_i16 : i16
  %9 = arith.cmpi sgt, %arg0, %c0_i16 : i16
  %10 = arith.cmpi slt, %arg1, %c0_i16 : i16
  %11 = arith.cmpi sgt, %arg1, %c0_i16 : i16
  %12 = arith.andi %8, %10 : i1
  %13 = arith.andi %9, %11 : i1
  %14 = arith.ori %12, %13 : i1
  %15 = arith.select %14, %4, %7 : i16
  return %15 : i16
}

// -----

// The expansion is right; bit-blasting times out on it.
// Pass: --arith-expand.
// expect: proved
func.func @src_ceildivsi_expanded_at_64_bits(%a: i64, %b: i64) -> i64 {
  %r = arith.ceildivsi %a, %b : i64
  return %r : i64
}
func.func @tgt_ceildivsi_expanded_at_64_bits(%arg0: i64, %arg1: i64) -> i64 {
  %c0_i64 = arith.constant 0 : i64
  %c1_i64 = arith.constant 1 : i64
  %0 = arith.divsi %arg0, %arg1 : i64
  %1 = arith.muli %0, %arg1 : i64
  %2 = arith.cmpi ne, %arg0, %1 : i64
  %3 = arith.cmpi slt, %arg0, %c0_i64 : i64
  %4 = arith.cmpi slt, %arg1, %c0_i64 : i64
  %5 = arith.cmpi eq, %3, %4 : i1
  %6 = arith.andi %2, %5 : i1
  %7 = arith.addi %0, %c1_i64 : i64
  %8 = arith.select %6, %7, %0 : i64
  return %8 : i64
}

// -----

// The source divides -32768 by 5 rounding up and gives -6553, while the target gives 6553.
// Pass: --canonicalize (seen in mlir-opt 16, 15). Report: llvm/llvm-project#89382.
// expect: refuted
func.func @src_ceildivsi_fold_min_dividend() -> i16 {
  %a = arith.constant -32768 : i16
  %b = arith.constant 5 : i16
  %r = arith.ceildivsi %a, %b : i16
  return %r : i16
}
func.func @tgt_ceildivsi_fold_min_dividend() -> i16 {
  %c6553_i16 = arith.constant 6553 : i16
  return %c6553_i16 : i16
}

// -----

// The expansion is right; bit-blasting times out on it.
// Pass: --arith-expand.
// expect: proved
func.func @src_ceildivui_expanded_at_64_bits(%a: i64, %b: i64) -> i64 {
  %r = arith.ceildivui %a, %b : i64
  return %r : i64
}
func.func @tgt_ceildivui_expanded_at_64_bits(%arg0: i64, %arg1: i64) -> i64 {
  %c0_i64 = arith.constant 0 : i64
  %0 = arith.cmpi eq, %arg0, %c0_i64 : i64
  %c1_i64 = arith.constant 1 : i64
  %1 = arith.subi %arg0, %c1_i64 : i64
  %2 = arith.divui %1, %arg1 : i64
  %3 = arith.addi %2, %c1_i64 : i64
  %4 = arith.select %0, %c0_i64, %3 : i64
  return %4 : i64
}

// -----

// Where the product overflows or b = 0 the source gives poison or has UB, and elsewhere it gives a, so the target may
// always give a.
// Pass: --canonicalize (seen in mlir-opt 22). Report: llvm/llvm-project#121534.
// expect: proved
func.func @src_divsi_of_nsw_product(%a: i8, %b: i8) -> i8 {
  %p = arith.muli %a, %b overflow<nsw> : i8
  %r = arith.divsi %p, %b : i8
  return %r : i8
}
func.func @tgt_divsi_of_nsw_product(%arg0: i8, %arg1: i8) -> i8 {
  return %arg0 : i8
}

// -----

// With x = 0 the source divides by zero, which is UB, and for any other x it gives 1, so the target may always give 1.
// Pass: --canonicalize. Report: llvm/llvm-project#212074.
// expect: proved
func.func @src_divsi_of_self_is_one(%x: i16) -> i16 {
  %r = arith.divsi %x, %x : i16
  return %r : i16
}
func.func @tgt_divsi_of_self_is_one(%arg0: i16) -> i16 {
  %c1_i16 = arith.constant 1 : i16
  return %c1_i16 : i16
}

// -----

// The expansion is right; bit-blasting times out on it.
// Pass: --arith-expand.
// expect: proved
func.func @src_floordivsi_expanded_at_64_bits(%a: i64, %b: i64) -> i64 {
  %r = arith.floordivsi %a, %b : i64
  return %r : i64
}
func.func @tgt_floordivsi_expanded_at_64_bits(%arg0: i64, %arg1: i64) -> i64 {
  %0 = arith.divsi %arg0, %arg1 : i64
  %1 = arith.muli %0, %arg1 : i64
  %2 = arith.cmpi ne, %arg0, %1 : i64
  %c0_i64 = arith.constant 0 : i64
  %3 = arith.cmpi slt, %arg0, %c0_i64 : i64
  %4 = arith.cmpi slt, %arg1, %c0_i64 : i64
  %5 = arith.cmpi ne, %3, %4 : i1
  %6 = arith.andi %2, %5 : i1
  %c-1_i64 = arith.constant -1 : i64
  %7 = arith.addi %0, %c-1_i64 : i64
  %8 = arith.select %6, %7, %0 : i64
  return %8 : i64
}

// -----

// Two freezes of poison may choose different values.
// expect: refuted kind=value
func.func @src_freeze_duplicated(%x: i32) -> i32 {
  %a = llvm.freeze %x : i32
  %r = arith.subi %a, %a : i32
  return %r : i32
}
func.func @tgt_freeze_duplicated(%x: i32) -> i32 {
  %a = llvm.freeze %x : i32
  %b = llvm.freeze %x : i32
  %r = arith.subi %a, %b : i32
  return %r : i32
}

// -----

// The source may choose the same value twice.
// expect: proved
func.func @src_freezes_merged(%x: i32) -> i32 {
  %a = llvm.freeze %x : i32
  %b = llvm.freeze %x : i32
  %r = arith.subi %a, %b : i32
  return %r : i32
}
func.func @tgt_freezes_merged(%x: i32) -> i32 {
  %a = llvm.freeze %x : i32
  %r = arith.subi %a, %a : i32
  return %r : i32
}

// -----

// Addition commutes with truncation.
// Pass: --canonicalize.
// expect: proved
func.func @src_index_add_always_folds() -> index {
  %a = index.constant 4294967295
  %b = index.constant 2
  %s = index.add %a, %b
  return %s : index
}
func.func @tgt_index_add_always_folds() -> index {
  %idx4294967297 = index.constant 4294967297
  return %idx4294967297 : index
}

// -----

// With a 32-bit index and x = 4294967296 the source drops the high half and gives 0, while the target gives 4294967296.
// Pass: --canonicalize (seen in mlir-opt 22, 19, 16, 15). Report: llvm/llvm-project#184876.
// expect: refuted index_width=32
func.func @src_index_cast_i64_round_trip_on_32_bit(%x: i64) -> i64 {
  %n = arith.index_cast %x : i64 to index
  %w = arith.index_cast %n : index to i64
  return %w : i64
}
func.func @tgt_index_cast_i64_round_trip_on_32_bit(%arg0: i64) -> i64 {
  return %arg0 : i64
}

// -----

// With x = 65536 the source truncates to 16 bits and gives 0, while the target gives 65536.
// Pass: --canonicalize (seen in mlir-opt 22, 19, 16, 15). Report: llvm/llvm-project#90296.
// expect: refuted
func.func @src_index_cast_round_trip_through_i16(%x: index) -> index {
  %n = arith.index_cast %x : index to i16
  %w = arith.index_cast %n : i16 to index
  return %w : index
}
func.func @tgt_index_cast_round_trip_through_i16(%arg0: index) -> index {
  return %arg0 : index
}

// -----

// They differ on negative values, and only when index is wider than i32.
// expect: refuted kind=value index_width=64
func.func @src_index_casts_is_not_castu(%x: i32) -> index {
  %i = index.casts %x : i32 to index
  return %i : index
}
func.func @tgt_index_casts_is_not_castu(%x: i32) -> index {
  %i = index.castu %x : i32 to index
  return %i : index
}

// -----

// With x = 300 the source keeps the low byte and gives 44, while the target gives 300.
// Pass: --canonicalize (seen in mlir-opt 22, 19, 16). Report: llvm/llvm-project#90238.
// expect: refuted
func.func @src_index_castui_round_trip_through_i8(%x: index) -> index {
  %n = arith.index_castui %x : index to i8
  %w = arith.index_castui %n : i8 to index
  return %w : index
}
func.func @tgt_index_castui_round_trip_through_i8(%arg0: index) -> index {
  return %arg0 : index
}

// -----

// With a 64-bit index the source divides the most negative value by 4 and gives -2305843009213693952, while the target
// gives the positive 2305843009213693952.
// Pass: --canonicalize (seen in mlir-opt 22, 19, 16). Report: llvm/llvm-project#223127.
// expect: refuted index_width=64
func.func @src_index_ceildivs_fold_min_dividend() -> index {
  %a = index.constant -9223372036854775808
  %b = index.constant 4
  %r = index.ceildivs %a, %b
  return %r : index
}
func.func @tgt_index_ceildivs_fold_min_dividend() -> index {
  %idx2305843009213693952 = index.constant 2305843009213693952
  return %idx2305843009213693952 : index
}

// -----

// 2^32 is 0 in a 32-bit index.
// expect: refuted kind=value index_width=32
func.func @src_index_cmp_folded_at_64_bits() -> i1 {
  %a = index.constant 4294967296
  %b = index.constant 1
  %c = index.cmp ugt(%a, %b)
  return %c : i1
}
func.func @tgt_index_cmp_folded_at_64_bits() -> i1 {
  %c = index.bool.constant true
  return %c : i1
}

// -----

// With a = 1 and b = 5 the wrapped difference is above zero as unsigned, so the source gives true, while the target
// compares 1 with 5 and gives false.
// Pass: --canonicalize (seen in mlir-opt 22, 19). Report: llvm/llvm-project#216042.
// expect: refuted
func.func @src_index_cmp_of_sub_against_zero(%a: index, %b: index) -> i1 {
  %zero = index.constant 0
  %d = index.sub %a, %b
  %r = index.cmp ugt(%d, %zero)
  return %r : i1
}
func.func @tgt_index_cmp_of_sub_against_zero(%arg0: index, %arg1: index) -> i1 {
  %0 = index.cmp ugt(%arg0, %arg1)
  return %0 : i1
}

// -----

// The same fold is right when index is known to be 64 bits.
// Pass: --canonicalize.
// expect: proved
// flags: --index-width 64
func.func @src_index_divu_fold_on_a_64_bit_target() -> index {
  %a = arith.constant -1 : index
  %b = arith.constant 2 : index
  %q = arith.divui %a, %b : index
  return %q : index
}
func.func @tgt_index_divu_fold_on_a_64_bit_target() -> index {
  %c9223372036854775807 = arith.constant 9223372036854775807 : index
  return %c9223372036854775807 : index
}

// -----

// With a 32-bit index the quotient is 0x7fffffff, and the folded constant truncates to 0xffffffff.
// Pass: --canonicalize.
// expect: refuted kind=value index_width=32
func.func @src_index_divu_folded_at_64_bits() -> index {
  %a = arith.constant -1 : index
  %b = arith.constant 2 : index
  %q = arith.divui %a, %b : index
  return %q : index
}
func.func @tgt_index_divu_folded_at_64_bits() -> index {
  %c9223372036854775807 = arith.constant 9223372036854775807 : index
  return %c9223372036854775807 : index
}

// -----

// An i32 fits an index of either width.
// expect: proved
func.func @src_index_round_trip_of_i32(%x: i32) -> i32 {
  %i = index.casts %x : i32 to index
  %y = index.casts %i : index to i32
  return %y : i32
}
func.func @tgt_index_round_trip_of_i32(%x: i32) -> i32 {
  return %x : i32
}

// -----

// A 32-bit index drops the upper half.
// expect: refuted kind=value index_width=32
func.func @src_index_round_trip_of_i64(%x: i64) -> i64 {
  %i = index.casts %x : i64 to index
  %y = index.casts %i : index to i64
  return %y : i64
}
func.func @tgt_index_round_trip_of_i64(%x: i64) -> i64 {
  return %x : i64
}

// -----

// It is 32 on a 32-bit target.
// expect: refuted kind=value index_width=32
func.func @src_index_sizeof_is_not_a_constant() -> index {
  %s = index.sizeof
  return %s : index
}
func.func @tgt_index_sizeof_is_not_a_constant() -> index {
  %s = index.constant 64
  return %s : index
}

// -----

// The module's data layout pins index to 64 bits.
// Pass: --canonicalize.
// expect: proved
module attributes {dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<index, 64>>} {
  func.func @src_index_width_from_data_layout() -> index {
    %a = arith.constant -1 : index
    %b = arith.constant 2 : index
    %q = arith.divui %a, %b : index
    return %q : index
  }
  func.func @tgt_index_width_from_data_layout() -> index {
    %c9223372036854775807 = arith.constant 9223372036854775807 : index
    return %c9223372036854775807 : index
  }
}

// -----

// With n = 9 the source shifts 100 right by 9 in 32 bits and gives 0, while the target shifts an 8-bit value by 9 and
// gives poison.
// Pass: --arith-int-range-narrowing=int-bitwidths-supported=8 (seen in mlir-opt 22). Report: llvm/llvm-project#218191.
// expect: refuted
func.func @src_narrowing_shift_amount_too_wide(%n: i32) -> i32 {
  %mask = arith.constant 15 : i32
  %v = arith.constant 100 : i32
  %s = arith.andi %n, %mask : i32
  %r = arith.shrui %v, %s : i32
  return %r : i32
}
func.func @tgt_narrowing_shift_amount_too_wide(%arg0: i32) -> i32 {
  %c100_i8 = arith.constant 100 : i8
  %c15_i32 = arith.constant 15 : i32
  %0 = arith.andi %arg0, %c15_i32 : i32
  %1 = arith.trunci %0 : i32 to i8
  %2 = arith.shrui %c100_i8, %1 : i8
  %3 = arith.extui %2 : i8 to i32
  return %3 : i32
}

// -----

// With x = 200 the source finds 200 is not below 10 and gives false, while the target compares the byte -56 with 10 and
// gives true.
// Pass: --arith-int-range-narrowing=int-bitwidths-supported=8 (seen in mlir-opt 22). Report: llvm/llvm-project#189676.
// expect: refuted
func.func @src_narrowing_signed_compare_of_unsigned_range(%x: i32) -> i1 {
  %cap = arith.constant 255 : i32
  %ten = arith.constant 10 : i32
  %m = arith.minui %x, %cap : i32
  %r = arith.cmpi slt, %m, %ten : i32
  return %r : i1
}
func.func @tgt_narrowing_signed_compare_of_unsigned_range(%arg0: i32) -> i1 {
  %c10_i8 = arith.constant 10 : i8
  %c255_i32 = arith.constant 255 : i32
  %0 = arith.minui %arg0, %c255_i32 : i32
  %1 = arith.trunci %0 : i32 to i8
  %2 = arith.cmpi slt, %1, %c10_i8 : i8
  return %2 : i1
}

// -----

// negf keeps a NaN's payload; subf may return any NaN.
// expect: refuted kind=value
func.func @src_negf_is_not_a_subtraction(%x: f32) -> f32 {
  %r = arith.negf %x : f32
  return %r : f32
}
func.func @tgt_negf_is_not_a_subtraction(%x: f32) -> f32 {
  %z = arith.constant -0.0 : f32
  %r = arith.subf %z, %x : f32
  return %r : f32
}

// -----

// The target is poison on signed overflow.
// expect: refuted kind=poison
func.func @src_nsw_added(%x: i32, %y: i32) -> i32 {
  %r = arith.addi %x, %y : i32
  return %r : i32
}
func.func @tgt_nsw_added(%x: i32, %y: i32) -> i32 {
  %r = arith.addi %x, %y overflow<nsw> : i32
  return %r : i32
}

// -----

// A value refines poison.
// expect: proved
func.func @src_nsw_dropped(%x: i32, %y: i32) -> i32 {
  %r = arith.addi %x, %y overflow<nsw> : i32
  return %r : i32
}
func.func @tgt_nsw_dropped(%x: i32, %y: i32) -> i32 {
  %r = arith.addi %x, %y : i32
  return %r : i32
}

// -----

// With x = -2.0 the source gives 16.0, while the target takes the logarithm of a negative number and gives NaN.
// Pass: --math-expand-ops (seen in mlir-opt 22). Report: llvm/llvm-project#193231.
// expect: refuted
func.func @src_powf_expansion_negative_base(%x: f32) -> f32 {
  %four = arith.constant 4.0 : f32
  %r = math.powf %x, %four : f32
  return %r : f32
}
func.func @tgt_powf_expansion_negative_base(%arg0: f32) -> f32 {
  %cst = arith.constant 4.000000e+00 : f32
  %0 = math.log %arg0 : f32
  %1 = arith.mulf %0, %cst : f32
  %2 = math.exp %1 : f32
  return %2 : f32
}

// -----

// With c = true the source divides -128 by 3 rounding up, gets -42 and gives true, while the target takes the quotient
// to be positive and gives false.
// Pass: --int-range-optimizations (seen in mlir-opt 22). Report: llvm/llvm-project#215696.
// expect: refuted
func.func @src_range_ceildivsi_min_sign_flipped(%c: i1) -> i1 {
  %min = arith.constant -128 : i8
  %three = arith.constant 3 : i8
  %five = arith.constant 5 : i8
  %zero = arith.constant 0 : i8
  %d = arith.select %c, %three, %five : i8
  %q = arith.ceildivsi %min, %d : i8
  %r = arith.cmpi slt, %q, %zero : i8
  return %r : i1
}
func.func @tgt_range_ceildivsi_min_sign_flipped(%arg0: i1) -> i1 {
  %false = arith.constant false
  return %false : i1
}

// -----

// With x = -20 the source gets the quotient -5 and gives true, while the target, which lost the negative part of the
// range, gives false.
// Pass: --int-range-optimizations. Report: llvm/llvm-project#121062.
// expect: refuted
func.func @src_range_ceildivsi_skips_negatives(%x: i32) -> i1 {
  %four = arith.constant 4 : i32
  %zero = arith.constant 0 : i32
  %q = arith.ceildivsi %x, %four : i32
  %r = arith.cmpi slt, %q, %zero : i32
  return %r : i1
}
func.func @tgt_range_ceildivsi_skips_negatives(%arg0: i32) -> i1 {
  %false = arith.constant false
  return %false : i1
}

// -----

// With x = 5 the source gets 10 and gives true, while the target takes the shifted value to be at most zero and gives
// false.
// Pass: --int-range-optimizations (seen in mlir-opt 16). Report: llvm/llvm-project#82158.
// expect: refuted
func.func @src_range_shli_overflow_ignored(%x: i16) -> i1 {
  %one = arith.constant 1 : i16
  %four = arith.constant 4 : i16
  %s = arith.shli %x, %one : i16
  %r = arith.cmpi sgt, %s, %four : i16
  return %r : i1
}
func.func @tgt_range_shli_overflow_ignored(%arg0: i16) -> i1 {
  %false = arith.constant false
  return %false : i1
}

// -----

// With c = true, a = true and b poison the source gives true, while the target combines both arms and gives poison.
// Pass: --canonicalize (seen in mlir-opt 16, 15). Report: llvm/llvm-project#84685.
// expect: refuted
func.func @src_select_i1_to_and_or(%c: i1, %a: i1, %b: i1) -> i1 {
  %r = arith.select %c, %a, %b : i1
  return %r : i1
}
func.func @tgt_select_i1_to_and_or(%arg0: i1, %arg1: i1, %arg2: i1) -> i1 {
  %true = arith.constant true
  %0 = arith.xori %arg0, %true : i1
  %1 = arith.andi %arg0, %arg1 : i1
  %2 = arith.andi %0, %arg2 : i1
  %3 = arith.ori %1, %2 : i1
  return %3 : i1
}

// -----

// freeze stops the poison.
// expect: proved
func.func @src_select_to_and_of_freeze(%c: i1, %x: i1) -> i1 {
  %false = arith.constant false
  %r = arith.select %c, %x, %false : i1
  return %r : i1
}
func.func @tgt_select_to_and_of_freeze(%c: i1, %x: i1) -> i1 {
  %y = llvm.freeze %x : i1
  %r = arith.andi %c, %y : i1
  return %r : i1
}

// -----

// With %c false and %x poison the source is false and the target is poison.
// expect: refuted kind=poison
func.func @src_select_to_and_spreads_poison(%c: i1, %x: i1) -> i1 {
  %false = arith.constant false
  %r = arith.select %c, %x, %false : i1
  return %r : i1
}
func.func @tgt_select_to_and_spreads_poison(%c: i1, %x: i1) -> i1 {
  %r = arith.andi %c, %x : i1
  return %r : i1
}

// -----

// No input is poison under this flag.
// expect: proved
// flags: --no-poison-inputs
func.func @src_select_to_and_without_poison_inputs(%c: i1, %x: i1) -> i1 {
  %false = arith.constant false
  %r = arith.select %c, %x, %false : i1
  return %r : i1
}
func.func @tgt_select_to_and_without_poison_inputs(%c: i1, %x: i1) -> i1 {
  %r = arith.andi %c, %x : i1
  return %r : i1
}

// -----

// The source shifts a one-bit value by 1, its full width, and so gives poison, which the constant in the target may
// replace.
// Pass: --canonicalize (seen in mlir-opt 16, 15). Report: llvm/llvm-project#80960.
// expect: proved
func.func @src_shrui_i1_by_its_width() -> i1 {
  %t = arith.constant true
  %r = arith.shrui %t, %t : i1
  return %r : i1
}
func.func @tgt_shrui_i1_by_its_width() -> i1 {
  %false = arith.constant false
  return %false : i1
}

// -----

// The source has UB on every input, so anything refines it; the user must be told.
// expect: vacuous
func.func @src_source_always_ub(%x: i32) -> i32 {
  %z = arith.constant 0 : i32
  %r = arith.divui %x, %z : i32
  return %r : i32
}
func.func @tgt_source_always_ub(%x: i32) -> i32 {
  return %x : i32
}

// -----

// With x = 65537 the source first drops the high half and gives 1, while the target truncates all 32 bits with nuw and
// gives poison.
// Pass: --canonicalize (seen in mlir-opt 22). Report: llvm/llvm-project#216315.
// expect: refuted
func.func @src_trunci_chain_keeps_outer_nuw(%x: i32) -> i8 {
  %h = arith.trunci %x : i32 to i16
  %b = arith.trunci %h overflow<nuw> : i16 to i8
  return %b : i8
}
func.func @tgt_trunci_chain_keeps_outer_nuw(%arg0: i32) -> i8 {
  %0 = arith.trunci %arg0 overflow<nuw> : i32 to i8
  return %0 : i8
}

// -----

// Division by zero is UB even when the result is unused.
// expect: refuted kind=ub
func.func @src_unused_division_introduced(%x: i32, %y: i32) -> i32 {
  return %x : i32
}
func.func @tgt_unused_division_introduced(%x: i32, %y: i32) -> i32 {
  %q = arith.divsi %x, %y : i32
  return %x : i32
}
