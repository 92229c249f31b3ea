// Miscompiles, and right changes that look like them: vectors and tensors. The expectations are model-labelled.

// With v = [1, 2] the source stretches each element along a row and gives [[1, 1], [2, 2]], while the target, as the
// patch under review first had it, gives [[1, 2], [1, 2]].
// Pass: --canonicalize. Report: llvm/llvm-project#150523.
// expect: refuted
func.func @src_broadcast_of_shape_cast_wrong_axis(%v: vector<2xi32>) -> vector<2x2xi32> {
  %s = "vector.shape_cast"(%v) : (vector<2xi32>) -> vector<2x1xi32>
  %b = "vector.broadcast"(%s) : (vector<2x1xi32>) -> vector<2x2xi32>
  func.return %b : vector<2x2xi32>
}
func.func @tgt_broadcast_of_shape_cast_wrong_axis(%arg0: vector<2xi32>) -> vector<2x2xi32> {
  %0 = "vector.broadcast"(%arg0) : (vector<2xi32>) -> vector<2x2xi32>
  func.return %0 : vector<2x2xi32>
}

// -----

// With a = [1, 2], b = [3, 4] and acc = 0 the source takes the largest product and gives 8, while the target sums the
// products and gives 11.
// Pass: --convert-vector-to-llvm (seen in mlir-opt 15). Report: llvm/llvm-project#58409.
// expect: refuted
func.func @src_contract_kind_ignored(%a: vector<2xi32>, %b: vector<2xi32>, %acc: i32) -> i32 {
  %r = "vector.contract"(%a, %b, %acc) <{indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = [#vector.iterator_type<reduction>], kind = #vector.kind<maxsi>}> : (vector<2xi32>, vector<2xi32>, i32) -> i32
  func.return %r : i32
}
func.func @tgt_contract_kind_ignored(%arg0: vector<2xi32>, %arg1: vector<2xi32>, %arg2: i32) -> i32 {
  %0 = arith.muli %arg0, %arg1 : vector<2xi32>
  %1 = "llvm.intr.vector.reduce.add"(%0) : (vector<2xi32>) -> i32
  %2 = "llvm.add"(%arg2, %1) <{overflowFlags = 0 : i32}> : (i32, i32) -> i32
  func.return %2 : i32
}

// -----

// A dot product either way.
// expect: proved
func.func @src_contract_to_a_scalar(%a: vector<4xi32>, %b: vector<4xi32>, %acc: i32) -> i32 {
  %r = "vector.contract"(%a, %b, %acc) <{indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = [#vector.iterator_type<reduction>], kind = #vector.kind<add>}> : (vector<4xi32>, vector<4xi32>, i32) -> i32
  func.return %r : i32
}
func.func @tgt_contract_to_a_scalar(%a: vector<4xi32>, %b: vector<4xi32>, %acc: i32) -> i32 {
  %p = arith.muli %a, %b : vector<4xi32>
  %r = "vector.multi_reduction"(%p, %acc) <{kind = #vector.kind<add>, reduction_dims = array<i64: 0>}> : (vector<4xi32>, i32) -> i32
  func.return %r : i32
}

// -----

// With n = 4294967296 the source gives an all-true mask, while the target truncates n to 32 bits and gives an all-false
// mask.
// Pass: --convert-vector-to-llvm (seen in mlir-opt 22, 19, 16, 15). Report: llvm/llvm-project#113689.
// expect: refuted index_width=64
func.func @src_create_mask_bound_truncated(%n: index) -> vector<4xi1> {
  %m = "vector.create_mask"(%n) : (index) -> vector<4xi1>
  func.return %m : vector<4xi1>
}
func.func @tgt_create_mask_bound_truncated(%arg0: index) -> vector<4xi1> {
  %cst = arith.constant dense<[0, 1, 2, 3]> : vector<4xi32>
  %0 = arith.index_cast %arg0 : index to i32
  %1 = "llvm.mlir.poison"() : () -> vector<4xi32>
  %2 = "llvm.mlir.constant"() <{value = 0 : i32}> : () -> i32
  %3 = "llvm.insertelement"(%1, %0, %2) : (vector<4xi32>, i32, i32) -> vector<4xi32>
  %4 = "llvm.shufflevector"(%3, %1) <{mask = array<i32: 0, 0, 0, 0>}> : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %5 = arith.cmpi sgt, %4, %cst : vector<4xi32>
  func.return %5 : vector<4xi1>
}

// -----

// A zero in another lane of %b is UB in the target only.
// expect: refuted kind=ub
func.func @src_division_in_an_unused_lane(%a: vector<4xi32>, %b: vector<4xi32>) -> i32 {
  %x = "vector.extract"(%a) <{static_position = array<i64: 0>}> : (vector<4xi32>) -> i32
  %y = "vector.extract"(%b) <{static_position = array<i64: 0>}> : (vector<4xi32>) -> i32
  %r = arith.divui %x, %y : i32
  func.return %r : i32
}
func.func @tgt_division_in_an_unused_lane(%a: vector<4xi32>, %b: vector<4xi32>) -> i32 {
  %q = arith.divui %a, %b : vector<4xi32>
  %r = "vector.extract"(%q) <{static_position = array<i64: 0>}> : (vector<4xi32>) -> i32
  func.return %r : i32
}

// -----

// A dynamic dimension may be 1 and broadcast; the target then reads out of bounds.
// expect: refuted kind=ub
func.func @src_dynamic_broadcast_elided(%a: tensor<?xi32>, %o: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = "tensor.dim"(%a, %c0) : (tensor<?xi32>, index) -> index
  %one = arith.cmpi eq, %n, %c1 : index
  %r = "linalg.generic"(%o) <{indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 0, 1>}> ({
  ^bb0(%unused: i32):
    %i = "linalg.index"() <{dim = 0 : i64}> : () -> index
    %j = arith.select %one, %c0, %i : index
    %x = "tensor.extract"(%a, %j) : (tensor<?xi32>, index) -> i32
    "linalg.yield"(%x) : (i32) -> ()
  }) : (tensor<?xi32>) -> tensor<?xi32>
  func.return %r : tensor<?xi32>
}
func.func @tgt_dynamic_broadcast_elided(%a: tensor<?xi32>, %o: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = "tensor.dim"(%a, %c0) : (tensor<?xi32>, index) -> index
  %one = arith.cmpi eq, %n, %c1 : index
  %r = "linalg.generic"(%o) <{indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 0, 1>}> ({
  ^bb0(%unused: i32):
    %i = "linalg.index"() <{dim = 0 : i64}> : () -> index
    %j = arith.select %one, %c0, %i : index
    %x = "tensor.extract"(%a, %i) : (tensor<?xi32>, index) -> i32
    "linalg.yield"(%x) : (i32) -> ()
  }) : (tensor<?xi32>) -> tensor<?xi32>
  func.return %r : tensor<?xi32>
}

// -----

// The added op has UB when the sizes differ.
// expect: refuted kind=ub
func.func @src_elementwise_needs_equal_shapes(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  return %a : tensor<?xi32>
}
func.func @tgt_elementwise_needs_equal_shapes(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %s = arith.addi %a, %b : tensor<?xi32>
  return %a : tensor<?xi32>
}

// -----

// An encoding changes the layout and not the elements.
// Pass: --canonicalize.
// expect: proved
func.func @src_elementwise_on_an_encoded_tensor(%a: tensor<128x64xi32, "blocked">, %b: tensor<128x64xi32, "blocked">) -> tensor<128x64xi32, "blocked"> {
  %s = arith.xori %a, %b : tensor<128x64xi32, "blocked">
  %r = arith.xori %s, %b : tensor<128x64xi32, "blocked">
  return %r : tensor<128x64xi32, "blocked">
}
func.func @tgt_elementwise_on_an_encoded_tensor(%arg0: tensor<128x64xi32, "blocked">, %arg1: tensor<128x64xi32, "blocked">) -> tensor<128x64xi32, "blocked"> {
  return %arg0 : tensor<128x64xi32, "blocked">
}

// -----

// Right at every size; it only removes the UB of a mismatch.
// expect: proved
func.func @src_elementwise_sub_of_add(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  %s = arith.addi %a, %b : tensor<?xi32>
  %r = arith.subi %s, %b : tensor<?xi32>
  return %r : tensor<?xi32>
}
func.func @tgt_elementwise_sub_of_add(%a: tensor<?xi32>, %b: tensor<?xi32>) -> tensor<?xi32> {
  return %a : tensor<?xi32>
}

// -----

// The same elements at every size.
// Pass: --convert-elementwise-to-linalg.
// expect: proved
func.func @src_elementwise_to_linalg(%a: tensor<?xi32>, %b: tensor<?xi32>, %c: tensor<?xi32>) -> tensor<?xi32> {
  %s = arith.addi %a, %b : tensor<?xi32>
  %r = arith.muli %s, %c : tensor<?xi32>
  func.return %r : tensor<?xi32>
}
func.func @tgt_elementwise_to_linalg(%arg0: tensor<?xi32>, %arg1: tensor<?xi32>, %arg2: tensor<?xi32>) -> tensor<?xi32> {
  %0 = "linalg.generic"(%arg0, %arg1, %arg0) <{indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%in: i32, %in_0: i32, %out: i32):
    %2 = arith.addi %in, %in_0 : i32
    "linalg.yield"(%2) : (i32) -> ()
  }) : (tensor<?xi32>, tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  %1 = "linalg.generic"(%0, %arg2, %0) <{indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%in: i32, %in_0: i32, %out: i32):
    %2 = arith.muli %in, %in_0 : i32
    "linalg.yield"(%2) : (i32) -> ()
  }) : (tensor<?xi32>, tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  func.return %1 : tensor<?xi32>
}

// -----

// With %x poison the source's lanes are all equal, and the target's need not be.
// expect: refuted kind=value
func.func @src_freeze_sunk_below_a_broadcast(%x: i32) -> vector<4xi32> {
  %y = llvm.freeze %x : i32
  %r = "vector.broadcast"(%y) : (i32) -> vector<4xi32>
  func.return %r : vector<4xi32>
}
func.func @tgt_freeze_sunk_below_a_broadcast(%x: i32) -> vector<4xi32> {
  %y = "vector.broadcast"(%x) : (i32) -> vector<4xi32>
  %r = llvm.freeze %y : vector<4xi32>
  func.return %r : vector<4xi32>
}

// -----

// Every element of the source is shifted by 32, the full width, and so is poison, which whatever the target gives may
// replace.
// Pass: --linalg-fuse-elementwise-ops (seen in mlir-opt 22, 19, 16, 15). Report: llvm/llvm-project#119852.
// expect: proved
func.func @src_fused_shift_by_full_width(%o: tensor<2xi32>) -> tensor<2xi32> {
  %v = arith.constant dense<0> : tensor<2xi32>
  %n = arith.constant dense<32> : tensor<2xi32>
  %r = "linalg.generic"(%v, %n, %o) <{indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%x: i32, %s: i32, %y: i32):
    %z = arith.shli %x, %s : i32
    "linalg.yield"(%z) : (i32) -> ()
  }) : (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  func.return %r : tensor<2xi32>
}
func.func @tgt_fused_shift_by_full_width(%arg0: tensor<2xi32>) -> tensor<2xi32> {
  %c0_i32 = arith.constant 0 : i32
  %c32_i32 = arith.constant 32 : i32
  %0 = "tensor.empty"() : () -> tensor<2xi32>
  %1 = "linalg.generic"(%0) <{indexing_maps = [affine_map<(d0) -> (d0)>], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 0, 1>}> ({
  ^bb0(%out: i32):
    %2 = arith.shli %c0_i32, %c32_i32 : i32
    "linalg.yield"(%2) : (i32) -> ()
  }) : (tensor<2xi32>) -> tensor<2xi32>
  func.return %1 : tensor<2xi32>
}

// -----

// With t = [1, 2, 3, 4], mask [true, false, true, false] and pad = 9 the source gives [1, 9, 3, 9], while the target
// gives t unchanged.
// Pass: --canonicalize (seen in mlir-opt 22, 19, 16, 15). Report: llvm/llvm-project#192966.
// expect: refuted
func.func @src_masked_read_write_folded_to_identity(%t: tensor<4xi32>, %dst: tensor<4xi32>, %mask: vector<4xi1>, %pad: i32) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %v = "vector.transfer_read"(%t, %c0, %pad, %mask) <{in_bounds = [true], operandSegmentSizes = array<i32: 1, 1, 1, 1>, permutation_map = affine_map<(d0) -> (d0)>}> : (tensor<4xi32>, index, i32, vector<4xi1>) -> vector<4xi32>
  %r = "vector.transfer_write"(%v, %dst, %c0) <{in_bounds = [true], operandSegmentSizes = array<i32: 1, 1, 1, 0>, permutation_map = affine_map<(d0) -> (d0)>}> : (vector<4xi32>, tensor<4xi32>, index) -> tensor<4xi32>
  func.return %r : tensor<4xi32>
}
func.func @tgt_masked_read_write_folded_to_identity(%arg0: tensor<4xi32>, %arg1: tensor<4xi32>, %arg2: vector<4xi1>, %arg3: i32) -> tensor<4xi32> {
  func.return %arg0 : tensor<4xi32>
}

// -----

// On mismatched shapes the source aborts and the target has UB first.
// expect: refuted kind=ub
func.func @src_matmul_hoisted_above_its_assert(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ka = "tensor.dim"(%a, %c1) : (tensor<?x?xf32>, index) -> index
  %kb = "tensor.dim"(%b, %c0) : (tensor<?x?xf32>, index) -> index
  %ok = arith.cmpi eq, %ka, %kb : index
  cf.assert %ok, "inner dimensions differ"
  %m = "linalg.matmul"(%a, %b, %c) <{indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%v1: f32, %v2: f32, %v3: f32):
    %v4 = arith.mulf %v1, %v2 : f32
    %v5 = arith.addf %v3, %v4 : f32
    "linalg.yield"(%v5) : (f32) -> ()
  }) : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  func.return %m : tensor<?x?xf32>
}
func.func @tgt_matmul_hoisted_above_its_assert(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ka = "tensor.dim"(%a, %c1) : (tensor<?x?xf32>, index) -> index
  %kb = "tensor.dim"(%b, %c0) : (tensor<?x?xf32>, index) -> index
  %ok = arith.cmpi eq, %ka, %kb : index
  %m = "linalg.matmul"(%a, %b, %c) <{indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%v1: f32, %v2: f32, %v3: f32):
    %v4 = arith.mulf %v1, %v2 : f32
    %v5 = arith.addf %v3, %v4 : f32
    "linalg.yield"(%v5) : (f32) -> ()
  }) : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  cf.assert %ok, "inner dimensions differ"
  func.return %m : tensor<?x?xf32>
}

// -----

// A matmul on mismatched shapes is UB, and the target runs it unguarded.
// expect: refuted kind=ub
func.func @src_matmul_speculated_past_its_guard(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ka = "tensor.dim"(%a, %c1) : (tensor<?x?xf32>, index) -> index
  %kb = "tensor.dim"(%b, %c0) : (tensor<?x?xf32>, index) -> index
  %ok = arith.cmpi eq, %ka, %kb : index
  %r = scf.if %ok -> (tensor<?x?xf32>) {
    %m = "linalg.matmul"(%a, %b, %c) <{indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%v1: f32, %v2: f32, %v3: f32):
      %v4 = arith.mulf %v1, %v2 : f32
      %v5 = arith.addf %v3, %v4 : f32
      "linalg.yield"(%v5) : (f32) -> ()
    }) : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    scf.yield %m : tensor<?x?xf32>
  } else {
    scf.yield %c : tensor<?x?xf32>
  }
  func.return %r : tensor<?x?xf32>
}
func.func @tgt_matmul_speculated_past_its_guard(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ka = "tensor.dim"(%a, %c1) : (tensor<?x?xf32>, index) -> index
  %kb = "tensor.dim"(%b, %c0) : (tensor<?x?xf32>, index) -> index
  %ok = arith.cmpi eq, %ka, %kb : index
  %m = "linalg.matmul"(%a, %b, %c) <{indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%v1: f32, %v2: f32, %v3: f32):
    %v4 = arith.mulf %v1, %v2 : f32
    %v5 = arith.addf %v3, %v4 : f32
    "linalg.yield"(%v5) : (f32) -> ()
  }) : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %r = scf.if %ok -> (tensor<?x?xf32>) {
    scf.yield %m : tensor<?x?xf32>
  } else {
    scf.yield %c : tensor<?x?xf32>
  }
  func.return %r : tensor<?x?xf32>
}

// -----

// Under this reading the unused result is only poison.
// expect: proved
// flags: --invalid-shapes poison
func.func @src_matmul_speculated_when_mismatch_is_poison(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ka = "tensor.dim"(%a, %c1) : (tensor<?x?xf32>, index) -> index
  %kb = "tensor.dim"(%b, %c0) : (tensor<?x?xf32>, index) -> index
  %ok = arith.cmpi eq, %ka, %kb : index
  %r = scf.if %ok -> (tensor<?x?xf32>) {
    %m = "linalg.matmul"(%a, %b, %c) <{indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%v1: f32, %v2: f32, %v3: f32):
      %v4 = arith.mulf %v1, %v2 : f32
      %v5 = arith.addf %v3, %v4 : f32
      "linalg.yield"(%v5) : (f32) -> ()
    }) : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    scf.yield %m : tensor<?x?xf32>
  } else {
    scf.yield %c : tensor<?x?xf32>
  }
  func.return %r : tensor<?x?xf32>
}
func.func @tgt_matmul_speculated_when_mismatch_is_poison(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ka = "tensor.dim"(%a, %c1) : (tensor<?x?xf32>, index) -> index
  %kb = "tensor.dim"(%b, %c0) : (tensor<?x?xf32>, index) -> index
  %ok = arith.cmpi eq, %ka, %kb : index
  %m = "linalg.matmul"(%a, %b, %c) <{indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%v1: f32, %v2: f32, %v3: f32):
    %v4 = arith.mulf %v1, %v2 : f32
    %v5 = arith.addf %v3, %v4 : f32
    "linalg.yield"(%v5) : (f32) -> ()
  }) : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %r = scf.if %ok -> (tensor<?x?xf32>) {
    scf.yield %m : tensor<?x?xf32>
  } else {
    scf.yield %c : tensor<?x?xf32>
  }
  func.return %r : tensor<?x?xf32>
}

// -----

// Removing UB is a refinement, at every size.
// expect: proved
func.func @src_matmul_sunk_under_its_guard(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ka = "tensor.dim"(%a, %c1) : (tensor<?x?xf32>, index) -> index
  %kb = "tensor.dim"(%b, %c0) : (tensor<?x?xf32>, index) -> index
  %ok = arith.cmpi eq, %ka, %kb : index
  %m = "linalg.matmul"(%a, %b, %c) <{indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%v1: f32, %v2: f32, %v3: f32):
    %v4 = arith.mulf %v1, %v2 : f32
    %v5 = arith.addf %v3, %v4 : f32
    "linalg.yield"(%v5) : (f32) -> ()
  }) : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %r = scf.if %ok -> (tensor<?x?xf32>) {
    scf.yield %m : tensor<?x?xf32>
  } else {
    scf.yield %c : tensor<?x?xf32>
  }
  func.return %r : tensor<?x?xf32>
}
func.func @tgt_matmul_sunk_under_its_guard(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ka = "tensor.dim"(%a, %c1) : (tensor<?x?xf32>, index) -> index
  %kb = "tensor.dim"(%b, %c0) : (tensor<?x?xf32>, index) -> index
  %ok = arith.cmpi eq, %ka, %kb : index
  %r = scf.if %ok -> (tensor<?x?xf32>) {
    %m = "linalg.matmul"(%a, %b, %c) <{indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%v1: f32, %v2: f32, %v3: f32):
      %v4 = arith.mulf %v1, %v2 : f32
      %v5 = arith.addf %v3, %v4 : f32
      "linalg.yield"(%v5) : (f32) -> ()
    }) : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    scf.yield %m : tensor<?x?xf32>
  } else {
    scf.yield %c : tensor<?x?xf32>
  }
  func.return %r : tensor<?x?xf32>
}

// -----

// Element [4000, 3071] is overwritten; the counterexample must stay small enough to read.
// expect: refuted
func.func @src_one_wrong_element_in_sixteen_million(%a: tensor<4096x4096xi32>) -> tensor<4096x4096xi32> {
  func.return %a : tensor<4096x4096xi32>
}
func.func @tgt_one_wrong_element_in_sixteen_million(%a: tensor<4096x4096xi32>) -> tensor<4096x4096xi32> {
  %i = arith.constant 4000 : index
  %j = arith.constant 3071 : index
  %x = "tensor.extract"(%a, %j, %i) : (tensor<4096x4096xi32>, index, index) -> i32
  %r = "tensor.insert"(%x, %a, %i, %j) : (i32, tensor<4096x4096xi32>, index, index) -> tensor<4096x4096xi32>
  func.return %r : tensor<4096x4096xi32>
}

// -----

// 2 * acc + x depends on the order of the elements.
// expect: refuted kind=value
func.func @src_ordered_integer_reduction_reversed(%a: tensor<64xi32>, %o: tensor<i32>) -> tensor<i32> {
  %last = arith.constant 63 : index
  %r = "linalg.generic"(%a, %o) <{indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = [#linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%unused: i32, %acc: i32):
    %i = "linalg.index"() <{dim = 0 : i64}> : () -> index
    %j = arith.subi %last, %i : index
    %x = "tensor.extract"(%a, %i) : (tensor<64xi32>, index) -> i32
    %d = arith.addi %acc, %acc : i32
    %s = arith.addi %d, %x : i32
    "linalg.yield"(%s) : (i32) -> ()
  }) : (tensor<64xi32>, tensor<i32>) -> tensor<i32>
  func.return %r : tensor<i32>
}
func.func @tgt_ordered_integer_reduction_reversed(%a: tensor<64xi32>, %o: tensor<i32>) -> tensor<i32> {
  %last = arith.constant 63 : index
  %r = "linalg.generic"(%a, %o) <{indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = [#linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%unused: i32, %acc: i32):
    %i = "linalg.index"() <{dim = 0 : i64}> : () -> index
    %j = arith.subi %last, %i : index
    %x = "tensor.extract"(%a, %j) : (tensor<64xi32>, index) -> i32
    %d = arith.addi %acc, %acc : i32
    %s = arith.addi %d, %x : i32
    "linalg.yield"(%s) : (i32) -> ()
  }) : (tensor<64xi32>, tensor<i32>) -> tensor<i32>
  func.return %r : tensor<i32>
}

// -----

// With a and b all 1065353216, the bits of 1.0, and c = 0.0 the source gives 2.0, while the target converts the
// integers by value and gives about 2.3e18.
// Pass: --linalg-specialize-generic-ops (seen in mlir-opt 22, 19). Report: llvm/llvm-project#182705.
// expect: refuted
func.func @src_specialize_bitcast_becomes_conversion(%a: tensor<1x2xi32>, %b: tensor<2x1xi32>, %c: tensor<1x1xf32>) -> tensor<1x1xf32> {
  %r = "linalg.generic"(%a, %b, %c) <{indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%x: i32, %y: i32, %acc: f32):
    %xf = arith.bitcast %x : i32 to f32
    %yf = arith.bitcast %y : i32 to f32
    %p = arith.mulf %xf, %yf : f32
    %s = arith.addf %acc, %p : f32
    "linalg.yield"(%s) : (f32) -> ()
  }) : (tensor<1x2xi32>, tensor<2x1xi32>, tensor<1x1xf32>) -> tensor<1x1xf32>
  func.return %r : tensor<1x1xf32>
}
func.func @tgt_specialize_bitcast_becomes_conversion(%arg0: tensor<1x2xi32>, %arg1: tensor<2x1xi32>, %arg2: tensor<1x1xf32>) -> tensor<1x1xf32> {
  %0 = "linalg.matmul"(%arg0, %arg1, %arg2) <{indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%v1: i32, %v2: i32, %v3: f32):
    %v4 = arith.sitofp %v1 : i32 to f32
    %v5 = arith.sitofp %v2 : i32 to f32
    %v6 = arith.mulf %v4, %v5 : f32
    %v7 = arith.addf %v3, %v6 : f32
    "linalg.yield"(%v7) : (f32) -> ()
  }) : (tensor<1x2xi32>, tensor<2x1xi32>, tensor<1x1xf32>) -> tensor<1x1xf32>
  func.return %0 : tensor<1x1xf32>
}

// -----

// With a = [1, 2] the source fills the result and gives [7, 7], while the target copies the input and gives [1, 2].
// Pass: --linalg-specialize-generic-ops (seen in mlir-opt 19). Report: llvm/llvm-project#130002.
// expect: refuted
func.func @src_specialize_constant_body_to_copy(%a: tensor<2xi32>, %o: tensor<2xi32>) -> tensor<2xi32> {
  %k = arith.constant 7 : i32
  %r = "linalg.generic"(%a, %o) <{indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%x: i32, %y: i32):
    "linalg.yield"(%k) : (i32) -> ()
  }) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  func.return %r : tensor<2xi32>
}
func.func @tgt_specialize_constant_body_to_copy(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>) -> tensor<2xi32> {
  %0 = "linalg.copy"(%arg0, %arg1) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%v1: i32, %v2: i32):
    "linalg.yield"(%v1) : (i32) -> ()
  }) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  func.return %0 : tensor<2xi32>
}

// -----

// With a and b all 1.0 and c all 0.0 the source subtracts the products and gives -2.0 everywhere, while the target is a
// plain matmul and gives 2.0.
// Pass: --linalg-specialize-generic-ops (seen in mlir-opt 22, 19). Report: llvm/llvm-project#197178.
// expect: refuted
func.func @src_specialize_drops_negation(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>, %c: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %r = "linalg.generic"(%a, %b, %c) <{indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%x: f32, %y: f32, %acc: f32):
    %p = arith.mulf %x, %y : f32
    %n = arith.negf %p : f32
    %s = arith.addf %acc, %n : f32
    "linalg.yield"(%s) : (f32) -> ()
  }) : (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  func.return %r : tensor<2x2xf32>
}
func.func @tgt_specialize_drops_negation(%arg0: tensor<2x2xf32>, %arg1: tensor<2x2xf32>, %arg2: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = "linalg.matmul"(%arg0, %arg1, %arg2) <{indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%v1: f32, %v2: f32, %v3: f32):
    %v4 = arith.mulf %v1, %v2 : f32
    %v5 = arith.addf %v3, %v4 : f32
    "linalg.yield"(%v5) : (f32) -> ()
  }) : (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  func.return %0 : tensor<2x2xf32>
}

// -----

// With a all -1, b all 1 and c all 0 the source zero-extends and gives 510 everywhere, while the target matmul sign-
// extends and gives -2.
// Pass: --linalg-specialize-generic-ops (seen in mlir-opt 22, 19). Report: llvm/llvm-project#174517.
// expect: refuted
func.func @src_specialize_loses_unsigned_extension(%a: tensor<2x2xi8>, %b: tensor<2x2xi8>, %c: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %r = "linalg.generic"(%a, %b, %c) <{indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%x: i8, %y: i8, %acc: i32):
    %xw = arith.extui %x : i8 to i32
    %yw = arith.extui %y : i8 to i32
    %p = arith.muli %xw, %yw : i32
    %s = arith.addi %acc, %p : i32
    "linalg.yield"(%s) : (i32) -> ()
  }) : (tensor<2x2xi8>, tensor<2x2xi8>, tensor<2x2xi32>) -> tensor<2x2xi32>
  func.return %r : tensor<2x2xi32>
}
func.func @tgt_specialize_loses_unsigned_extension(%arg0: tensor<2x2xi8>, %arg1: tensor<2x2xi8>, %arg2: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %0 = "linalg.matmul"(%arg0, %arg1, %arg2) <{indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%v1: i8, %v2: i8, %v3: i32):
    %v4 = arith.extsi %v1 : i8 to i32
    %v5 = arith.extsi %v2 : i8 to i32
    %v6 = arith.muli %v4, %v5 : i32
    %v7 = arith.addi %v3, %v6 : i32
    "linalg.yield"(%v7) : (i32) -> ()
  }) : (tensor<2x2xi8>, tensor<2x2xi8>, tensor<2x2xi32>) -> tensor<2x2xi32>
  func.return %0 : tensor<2x2xi32>
}

// -----

// With v = [[[1, 2], [3, 4]]] the source gives the transpose [[1, 3], [2, 4]], while the target only reshapes and gives
// [[1, 2], [3, 4]].
// Pass: --canonicalize. Report: llvm/llvm-project#74579.
// expect: refuted
func.func @src_transpose_of_shape_cast_dropped(%v: vector<1x2x2xi32>) -> vector<2x2xi32> {
  %s = "vector.shape_cast"(%v) : (vector<1x2x2xi32>) -> vector<2x2xi32>
  %t = "vector.transpose"(%s) <{permutation = array<i64: 1, 0>}> : (vector<2x2xi32>) -> vector<2x2xi32>
  func.return %t : vector<2x2xi32>
}
func.func @tgt_transpose_of_shape_cast_dropped(%arg0: vector<1x2x2xi32>) -> vector<2x2xi32> {
  %0 = "vector.shape_cast"(%arg0) : (vector<1x2x2xi32>) -> vector<2x2xi32>
  func.return %0 : vector<2x2xi32>
}

// -----

// With a = [[1, 2], [3, 4]] and init all 0 the source gives [[1, 3], [2, 4]], while the target reads init instead of a
// and gives all 0.
// Pass: --transform-interpreter. Report: llvm/llvm-project#58713.
// expect: refuted
func.func @src_vectorized_transpose_reads_init(%a: tensor<2x2xi32>, %init: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %r = "linalg.transpose"(%a, %init) <{permutation = array<i64: 1, 0>}> ({
  ^bb0(%v1: i32, %v2: i32):
    "linalg.yield"(%v1) : (i32) -> ()
  }) : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  func.return %r : tensor<2x2xi32>
}
func.func @tgt_vectorized_transpose_reads_init(%arg0: tensor<2x2xi32>, %arg1: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %c0 = arith.constant 0 : index
  %c0_i32 = arith.constant 0 : i32
  %0 = "vector.transfer_read"(%arg1, %c0, %c0, %c0_i32) <{in_bounds = [true, true], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = affine_map<(d0, d1) -> (d0, d1)>}> : (tensor<2x2xi32>, index, index, i32) -> vector<2x2xi32>
  %1 = "vector.transpose"(%0) <{permutation = array<i64: 1, 0>}> : (vector<2x2xi32>) -> vector<2x2xi32>
  %2 = "vector.transpose"(%1) <{permutation = array<i64: 1, 0>}> : (vector<2x2xi32>) -> vector<2x2xi32>
  %3 = "vector.transfer_write"(%2, %arg1, %c0, %c0) <{in_bounds = [true, true], operandSegmentSizes = array<i32: 1, 1, 2, 0>, permutation_map = affine_map<(d0, d1) -> (d0, d1)>}> : (vector<2x2xi32>, tensor<2x2xi32>, index, index) -> tensor<2x2xi32>
  func.return %3 : tensor<2x2xi32>
}

// -----

// The witness becomes an assert in front of the matmul.
// Pass: --convert-shape-constraints --canonicalize.
// expect: proved
func.func @src_witness_lowered_to_assert(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ka = "tensor.dim"(%a, %c1) : (tensor<?x?xf32>, index) -> index
  %kb = "tensor.dim"(%b, %c0) : (tensor<?x?xf32>, index) -> index
  %ok = arith.cmpi eq, %ka, %kb : index
  %w = "shape.cstr_require"(%ok) <{msg = "inner dimensions differ"}> : (i1) -> !shape.witness
  %r = "shape.assuming"(%w) ({
    %m = "linalg.matmul"(%a, %b, %c) <{indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%v1: f32, %v2: f32, %v3: f32):
      %v4 = arith.mulf %v1, %v2 : f32
      %v5 = arith.addf %v3, %v4 : f32
      "linalg.yield"(%v5) : (f32) -> ()
    }) : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
    "shape.assuming_yield"(%m) : (tensor<?x?xf32>) -> ()
  }) : (!shape.witness) -> tensor<?x?xf32>
  func.return %r : tensor<?x?xf32>
}
func.func @tgt_witness_lowered_to_assert(%arg0: tensor<?x?xf32>, %arg1: tensor<?x?xf32>, %arg2: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %dim = "tensor.dim"(%arg0, %c1) : (tensor<?x?xf32>, index) -> index
  %dim_0 = "tensor.dim"(%arg1, %c0) : (tensor<?x?xf32>, index) -> index
  %0 = arith.cmpi eq, %dim, %dim_0 : index
  cf.assert %0, "inner dimensions differ"
  %1 = "linalg.matmul"(%arg0, %arg1, %arg2) <{indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>], operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%v1: f32, %v2: f32, %v3: f32):
    %v4 = arith.mulf %v1, %v2 : f32
    %v5 = arith.addf %v3, %v4 : f32
    "linalg.yield"(%v5) : (f32) -> ()
  }) : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  func.return %1 : tensor<?x?xf32>
}

// -----

// A 0-D vector holds one element.
// expect: proved
func.func @src_zero_d_insert_then_extract(%x: f32, %v: vector<f32>) -> f32 {
  %w = "vector.insert"(%x, %v) <{static_position = array<i64>}> : (f32, vector<f32>) -> vector<f32>
  %y = "vector.extract"(%w) <{static_position = array<i64>}> : (vector<f32>) -> f32
  func.return %y : f32
}
func.func @tgt_zero_d_insert_then_extract(%x: f32, %v: vector<f32>) -> f32 {
  func.return %x : f32
}

// -----

// 0-D transfers move the one element.
// expect: proved
func.func @src_zero_d_linalg_vectorized(%a: tensor<i32>, %b: tensor<i32>, %o: tensor<i32>) -> tensor<i32> {
  %r = "linalg.add"(%a, %b, %o) <{operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%v1: i32, %v2: i32, %v3: i32):
    %v4 = arith.addi %v1, %v2 : i32
    "linalg.yield"(%v4) : (i32) -> ()
  }) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<i32>
  func.return %r : tensor<i32>
}
func.func @tgt_zero_d_linalg_vectorized(%a: tensor<i32>, %b: tensor<i32>, %o: tensor<i32>) -> tensor<i32> {
  %pad = ub.poison : i32
  %x = "vector.transfer_read"(%a, %pad) <{in_bounds = [], operandSegmentSizes = array<i32: 1, 0, 1, 0>, permutation_map = affine_map<() -> ()>}> : (tensor<i32>, i32) -> vector<i32>
  %y = "vector.transfer_read"(%b, %pad) <{in_bounds = [], operandSegmentSizes = array<i32: 1, 0, 1, 0>, permutation_map = affine_map<() -> ()>}> : (tensor<i32>, i32) -> vector<i32>
  %s = arith.addi %x, %y : vector<i32>
  %r = "vector.transfer_write"(%s, %o) <{in_bounds = [], operandSegmentSizes = array<i32: 1, 1, 0, 0>, permutation_map = affine_map<() -> ()>}> : (vector<i32>, tensor<i32>) -> tensor<i32>
  func.return %r : tensor<i32>
}

// -----

// Element 1 comes from %b.
// expect: refuted
func.func @src_zero_d_shuffle_to_broadcast(%a: vector<f32>, %b: vector<f32>) -> vector<3xf32> {
  %r = "vector.shuffle"(%a, %b) <{mask = array<i64: 0, 1, 0>}> : (vector<f32>, vector<f32>) -> vector<3xf32>
  func.return %r : vector<3xf32>
}
func.func @tgt_zero_d_shuffle_to_broadcast(%a: vector<f32>, %b: vector<f32>) -> vector<3xf32> {
  %r = "vector.broadcast"(%a) : (vector<f32>) -> vector<3xf32>
  func.return %r : vector<3xf32>
}

// -----

// Each 0-D operand counts as one element.
// expect: proved
func.func @src_zero_d_shuffle_to_elements(%a: vector<f32>, %b: vector<f32>) -> vector<3xf32> {
  %r = "vector.shuffle"(%a, %b) <{mask = array<i64: 0, 1, 0>}> : (vector<f32>, vector<f32>) -> vector<3xf32>
  func.return %r : vector<3xf32>
}
func.func @tgt_zero_d_shuffle_to_elements(%a: vector<f32>, %b: vector<f32>) -> vector<3xf32> {
  %x = "vector.extract"(%a) <{static_position = array<i64>}> : (vector<f32>) -> f32
  %y = "vector.extract"(%b) <{static_position = array<i64>}> : (vector<f32>) -> f32
  %r = "vector.from_elements"(%x, %y, %x) : (f32, f32, f32) -> vector<3xf32>
  func.return %r : vector<3xf32>
}
