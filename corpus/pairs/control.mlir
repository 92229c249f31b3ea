// Miscompiles, and right changes that look like them: control flow, loops and effects. The expectations are model-labelled.

// With n = 4 the source computes 14 divided by 4 rounded up and gives 4, while the target gives the constant 5.
// Pass: --canonicalize (seen in mlir-opt 19, 16, 15). Report: llvm/llvm-project#107508.
// expect: refuted
func.func @src_affine_ceildiv_by_symbol_folded(%n: index) -> index {
  %r = "affine.apply"(%n) <{map = affine_map<()[s0] -> ((s0 * 2 ceildiv 4 * 3 + s0 * 2) ceildiv s0)>}> : (index) -> index
  func.return %r : index
}
func.func @tgt_affine_ceildiv_by_symbol_folded(%arg0: index) -> index {
  %c5 = arith.constant 5 : index
  func.return %c5 : index
}

// -----

// For every x the target computes 4 * x - 32 * (x floordiv 8), which with wrapping arithmetic equals the 4 * (x mod 8)
// of the source.
// Pass: --canonicalize (seen in mlir-opt 22, 19, 16, 15). Report: llvm/llvm-project#85726.
// expect: proved
func.func @src_affine_mod_times_constant_expanded(%x: index) -> index {
  %r = "affine.apply"(%x) <{map = affine_map<()[s0] -> (s0 mod 8 * 4)>}> : (index) -> index
  func.return %r : index
}
func.func @tgt_affine_mod_times_constant_expanded(%arg0: index) -> index {
  %0 = "affine.apply"(%arg0) <{map = affine_map<()[s0] -> (s0 * 4 + s0 floordiv 8 * -32)>}> : (index) -> index
  func.return %0 : index
}

// -----

// A failed assert is a defined abort, not UB.
// expect: refuted kind=effect
func.func @src_assert_dropped(%a: i1) {
  cf.assert %a, "a failed"
  return
}
func.func @tgt_assert_dropped(%a: i1) {
  return
}

// -----

// x > 100 implies x > 90.
// expect: proved
func.func @src_assert_weakened_by_an_earlier_one(%x: i32) {
  %c90 = arith.constant 90 : i32
  %c100 = arith.constant 100 : i32
  %c500 = arith.constant 500 : i32
  %a = arith.cmpi sgt, %x, %c100 : i32
  cf.assert %a, "too small"
  %hi = arith.cmpi slt, %x, %c500 : i32
  %lo = arith.cmpi sgt, %x, %c90 : i32
  %b = arith.andi %lo, %hi : i1
  cf.assert %b, "out of range"
  return
}
func.func @tgt_assert_weakened_by_an_earlier_one(%x: i32) {
  %c90 = arith.constant 90 : i32
  %c100 = arith.constant 100 : i32
  %c500 = arith.constant 500 : i32
  %a = arith.cmpi sgt, %x, %c100 : i32
  cf.assert %a, "too small"
  %hi = arith.cmpi slt, %x, %c500 : i32
  cf.assert %hi, "out of range"
  return
}

// -----

// Both abort on the same inputs.
// expect: proved
// flags: --no-poison-inputs
func.func @src_asserts_reordered(%a: i1, %b: i1) {
  cf.assert %a, "a failed"
  cf.assert %b, "b failed"
  return
}
func.func @tgt_asserts_reordered(%a: i1, %b: i1) {
  cf.assert %b, "b failed"
  cf.assert %a, "a failed"
  return
}

// -----

// When both fail, the first message differs.
// expect: refuted kind=effect
// flags: --no-poison-inputs --asserts ordered
func.func @src_asserts_reordered_in_debug_mode(%a: i1, %b: i1) {
  cf.assert %a, "a failed"
  cf.assert %b, "b failed"
  return
}
func.func @tgt_asserts_reordered_in_debug_mode(%a: i1, %b: i1) {
  cf.assert %b, "b failed"
  cf.assert %a, "a failed"
  return
}

// -----

// @f reads the same, but what it calls differs on negative values.
// expect: refuted kind=value
func.func private @g(%x: i32) -> i32 {
  %one = arith.constant 1 : i32
  %r = arith.shrsi %x, %one : i32
  return %r : i32
}
func.func @src_callee_wrong_and_caller_unchanged(%x: i32) -> i32 {
  %r = func.call @g(%x) : (i32) -> i32
  return %r : i32
}
func.func private @g_after(%x: i32) -> i32 {
  %one = arith.constant 1 : i32
  %r = arith.shrui %x, %one : i32
  return %r : i32
}
func.func @tgt_callee_wrong_and_caller_unchanged(%x: i32) -> i32 {
  %r = func.call @g_after(%x) : (i32) -> i32
  return %r : i32
}

// -----

// @check may exit when %y is 0.
// expect: refuted kind=ub
func.func private @check(i32)
func.func @src_division_hoisted_above_a_call(%x: i32, %y: i32) -> i32 {
  func.call @check(%y) : (i32) -> ()
  %q = arith.divui %x, %y : i32
  return %q : i32
}
func.func @tgt_division_hoisted_above_a_call(%x: i32, %y: i32) -> i32 {
  %q = arith.divui %x, %y : i32
  func.call @check(%y) : (i32) -> ()
  return %q : i32
}

// -----

// With %n = 0 and %x = 0 only the target divides by zero.
// expect: refuted kind=ub
func.func @src_division_hoisted_out_of_a_loop_that_may_not_run(%n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %zero) -> i32 {
    %q = arith.divui %x, %x : i32
    %t = arith.addi %s, %q : i32
    scf.yield %t : i32
  }
  return %r : i32
}
func.func @tgt_division_hoisted_out_of_a_loop_that_may_not_run(%n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %q = arith.divui %x, %x : i32
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %zero) -> i32 {
    %t = arith.addi %s, %q : i32
    scf.yield %t : i32
  }
  return %r : i32
}

// -----

// The target divides by zero where the source did not.
// expect: refuted kind=ub
func.func @src_division_speculated(%x: i32, %y: i32) -> i32 {
  %z = arith.constant 0 : i32
  %ok = arith.cmpi ne, %y, %z : i32
  %r = scf.if %ok -> i32 {
    %q = arith.divui %x, %y : i32
    scf.yield %q : i32
  } else {
    scf.yield %z : i32
  }
  return %r : i32
}
func.func @tgt_division_speculated(%x: i32, %y: i32) -> i32 {
  %z = arith.constant 0 : i32
  %ok = arith.cmpi ne, %y, %z : i32
  %q = arith.divui %x, %y : i32
  %r = arith.select %ok, %q, %z : i32
  return %r : i32
}

// -----

// With n = 0, a = 7 and b = 0 the source never enters the loop and gives 7, while the target divides by zero before the
// loop, which is UB.
// Pass: --loop-invariant-code-motion (seen in mlir-opt 15). Report: llvm/llvm-project#58700.
// expect: refuted
func.func @src_licm_hoists_division(%n: index, %a: i32, %b: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %a) -> (i32) {
    %q = arith.divsi %a, %b : i32
    %s = arith.addi %acc, %q : i32
    scf.yield %s : i32
  }
  return %r : i32
}
func.func @tgt_licm_hoists_division(%arg0: index, %arg1: i32, %arg2: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = arith.divsi %arg1, %arg2 : i32
  %1 = scf.for %arg3 = %c0 to %arg0 step %c1 iter_args(%arg4 = %arg1) -> (i32) {
    %2 = arith.addi %arg4, %0 : i32
    scf.yield %2 : i32
  }
  return %1 : i32
}

// -----

// With n = 0, a = 7 and b = 0 the source never enters the loop and gives 7, while the target takes the remainder by
// zero before the loop, which is UB.
// Pass: --loop-invariant-code-motion (seen in mlir-opt 22, 19, 16, 15). Report: llvm/llvm-project#188263.
// expect: refuted
func.func @src_licm_hoists_remainder(%n: index, %a: i32, %b: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %a) -> (i32) {
    %q = arith.remui %a, %b : i32
    %s = arith.addi %acc, %q : i32
    scf.yield %s : i32
  }
  return %r : i32
}
func.func @tgt_licm_hoists_remainder(%arg0: index, %arg1: i32, %arg2: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = arith.remui %arg1, %arg2 : i32
  %1 = scf.for %arg3 = %c0 to %arg0 step %c1 iter_args(%arg4 = %arg1) -> (i32) {
    %2 = arith.addi %arg4, %0 : i32
    scf.yield %2 : i32
  }
  return %1 : i32
}

// -----

// Right for every %n, so a bounded check is not enough.
// Pass: --loop-invariant-code-motion.
// expect: proved
func.func @src_loop_invariant_hoisted_at_any_trip_count(%n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %zero) -> i32 {
    %sq = arith.muli %x, %x : i32
    %t = arith.addi %s, %sq : i32
    scf.yield %t : i32
  }
  return %r : i32
}
func.func @tgt_loop_invariant_hoisted_at_any_trip_count(%arg0: index, %arg1: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c0_i32 = arith.constant 0 : i32
  %0 = arith.muli %arg1, %arg1 : i32
  %1 = scf.for %arg2 = %c0 to %arg0 step %c1 iter_args(%arg3 = %c0_i32) -> (i32) {
    %2 = arith.addi %arg3, %0 : i32
    scf.yield %2 : i32
  }
  return %1 : i32
}

// -----

// With x the most negative index the source gives a negative quotient, while the target negates x, which wraps, and
// gives a positive one.
// Pass: --lower-affine (seen in mlir-opt 22, 19, 16, 15). Report: llvm/llvm-project#215696.
// expect: refuted
func.func @src_lower_affine_ceildiv_min_dividend(%x: index) -> index {
  %r = "affine.apply"(%x) <{map = affine_map<(d0) -> (d0 ceildiv 5)>}> : (index) -> index
  func.return %r : index
}
func.func @tgt_lower_affine_ceildiv_min_dividend(%arg0: index) -> index {
  %c5 = arith.constant 5 : index
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = arith.cmpi sle, %arg0, %c0 : index
  %1 = arith.subi %c0, %arg0 : index
  %2 = arith.subi %arg0, %c1 : index
  %3 = arith.select %0, %1, %2 : index
  %4 = arith.divsi %3, %c5 : index
  %5 = arith.subi %c0, %4 : index
  %6 = arith.addi %4, %c1 : index
  %7 = arith.select %0, %5, %6 : index
  func.return %7 : index
}

// -----

// With n = 2 and init = 3 the source runs no iteration from 5 and gives 3, while the target runs the peeled last
// iteration and gives 6.
// Pass: --scf-for-loop-peeling (seen in mlir-opt 22, 19, 16, 15). Report: llvm/llvm-project#223232.
// expect: refuted
func.func @src_peel_back_runs_empty_loop(%n: index, %init: i32) -> i32 {
  %c5 = arith.constant 5 : index
  %c4 = arith.constant 4 : index
  %r = scf.for %i = %c5 to %n step %c4 iter_args(%acc = %init) -> (i32) {
    %s = arith.addi %acc, %acc : i32
    scf.yield %s : i32
  }
  func.return %r : i32
}
func.func @tgt_peel_back_runs_empty_loop(%arg0: index, %arg1: i32) -> i32 {
  %c5 = arith.constant 5 : index
  %c4 = arith.constant 4 : index
  %0 = "affine.apply"(%c5, %arg0, %c4) <{map = affine_map<()[s0, s1, s2] -> (s1 + (s1 + s0 * -1) mod s2 * -1)>}> : (index, index, index) -> index
  %1 = scf.for %arg2 = %c5 to %0 step %c4 iter_args(%arg3 = %arg1) -> (i32) {
    %3 = arith.addi %arg3, %arg3 : i32
    scf.yield %3 : i32
  }
  %2 = scf.for %arg2 = %0 to %arg0 step %c4 iter_args(%arg3 = %1) -> (i32) {
    %3 = arith.addi %arg3, %arg3 : i32
    scf.yield %3 : i32
  }
  func.return %2 : i32
}

// -----

// With init = 0 the source sums 10 and 15 and gives 25, while the target starts from the unscaled bound, sums 2, 7, 12
// and 17 and gives 38.
// Pass: --scf-for-loop-range-folding (seen in mlir-opt 19, 16, 15). Report: llvm/llvm-project#83482.
// expect: refuted
func.func @src_range_folding_lower_bound_not_scaled(%init: index) -> index {
  %lb = arith.constant 2 : index
  %ub = arith.constant 4 : index
  %one = arith.constant 1 : index
  %k = arith.constant 5 : index
  %r = scf.for %i = %lb to %ub step %one iter_args(%acc = %init) -> (index) {
    %m = arith.muli %i, %k : index
    %s = arith.addi %acc, %m : index
    scf.yield %s : index
  }
  return %r : index
}
func.func @tgt_range_folding_lower_bound_not_scaled(%arg0: index) -> index {
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %0 = arith.muli %c4, %c5 : index
  %1 = arith.muli %c1, %c5 : index
  %2 = scf.for %arg1 = %c2 to %0 step %1 iter_args(%arg2 = %arg0) -> (index) {
    %3 = arith.addi %arg2, %arg1 : index
    scf.yield %3 : index
  }
  return %2 : index
}

// -----

// With x = 100 the source adds 4, 8 and x and gives 112, while the target takes the third merged value to be the
// constant 4 and gives 16.
// Pass: --int-range-optimizations (seen in mlir-opt 22, 19). Report: llvm/llvm-project#126195.
// expect: refuted
func.func @src_range_unknown_block_arg_made_constant(%x: i32) -> i32 {
  %yes = arith.constant true
  %no = arith.constant false
  %a = arith.constant 4 : i32
  %b = arith.constant 8 : i32
  %zero = arith.constant 0 : i32
  cf.cond_br %no, ^l1, ^r1
^l1:
  cf.br ^m1(%x : i32)
^r1:
  cf.br ^m1(%a : i32)
^m1(%u: i32):
  cf.br ^n1
^n1:
  cf.cond_br %no, ^l2, ^r2
^l2:
  cf.br ^m2(%x : i32)
^r2:
  cf.br ^m2(%b : i32)
^m2(%v: i32):
  cf.br ^n2
^n2:
  cf.cond_br %yes, ^l3, ^r3
^l3:
  cf.br ^m3(%x : i32)
^r3:
  cf.br ^m3(%zero : i32)
^m3(%w: i32):
  cf.br ^n3
^n3:
  %s = arith.addi %u, %v : i32
  %t = arith.addi %s, %w : i32
  return %t : i32
}
func.func @tgt_range_unknown_block_arg_made_constant(%arg0: i32) -> i32 {
  %c16_i32 = arith.constant 16 : i32
  %true = arith.constant true
  %false = arith.constant false
  cf.cond_br %false, ^bb1, ^bb1
^bb1:
  cf.br ^bb2
^bb2:
  cf.br ^bb3
^bb3:
  cf.cond_br %false, ^bb4, ^bb4
^bb4:
  cf.br ^bb5
^bb5:
  cf.br ^bb6
^bb6:
  cf.cond_br %true, ^bb7, ^bb7
^bb7:
  cf.br ^bb8
^bb8:
  cf.br ^bb9
^bb9:
  return %c16_i32 : i32
}

// -----

// With x = 1 the source runs three iterations and gives 8, while the target runs the doubled body twice with no
// epilogue and gives 16.
// Pass: --test-loop-unrolling=unroll-factor=2 (seen in mlir-opt 22). Report: llvm/llvm-project#189001.
// expect: refuted
func.func @src_unroll_unsigned_narrow_loop(%x: i32) -> i32 {
  %lb = arith.constant 0 : i4
  %ub = arith.constant 9 : i4
  %st = arith.constant 3 : i4
  %r = scf.for unsigned %i = %lb to %ub step %st iter_args(%acc = %x) -> (i32) : i4 {
    %s = arith.addi %acc, %acc : i32
    scf.yield %s : i32
  }
  return %r : i32
}
func.func @tgt_unroll_unsigned_narrow_loop(%arg0: i32) -> i32 {
  %c0_i4 = arith.constant 0 : i4
  %c-7_i4 = arith.constant -7 : i4
  %c3_i4 = arith.constant 3 : i4
  %c6_i4 = arith.constant 6 : i4
  %0 = scf.for unsigned %arg1 = %c0_i4 to %c-7_i4 step %c6_i4 iter_args(%arg2 = %arg0) -> (i32)  : i4 {
    %1 = arith.addi %arg2, %arg2 : i32
    %2 = arith.addi %1, %1 : i32
    scf.yield %2 : i32
  }
  return %0 : i32
}

// -----

// For any x the source never enters the loop and gives the counter 9, while the target builds a loop with the illegal
// step -3 and gives 3.
// Pass: --test-scf-uplift-while-to-for (seen in mlir-opt 22, 19). Report: llvm/llvm-project#225256.
// expect: refuted
func.func @src_uplift_while_negative_step(%x: i32) -> (i32, index) {
  %lb = arith.constant 9 : index
  %ub = arith.constant 4 : index
  %st = arith.constant -3 : index
  %r:2 = scf.while (%i = %lb, %acc = %x) : (index, i32) -> (index, i32) {
    %go = arith.cmpi slt, %i, %ub : index
    scf.condition(%go) %i, %acc : index, i32
  } do {
  ^bb0(%j: index, %a: i32):
    %next = arith.addi %j, %st : index
    %s = arith.addi %a, %a : i32
    scf.yield %next, %s : index, i32
  }
  return %r#1, %r#0 : i32, index
}
func.func @tgt_uplift_while_negative_step(%arg0: i32) -> (i32, index) {
  %c3 = arith.constant 3 : index
  %c9 = arith.constant 9 : index
  %c4 = arith.constant 4 : index
  %c-3 = arith.constant -3 : index
  %0 = scf.for %arg1 = %c9 to %c4 step %c-3 iter_args(%arg2 = %arg0) -> (i32) {
    %1 = arith.addi %arg2, %arg2 : i32
    scf.yield %1 : i32
  }
  return %0, %c3 : i32, index
}
