// Miscompiles, and right changes that look like them: memory. The expectations are model-labelled.

// With m = [1] and v = 9 the source never enters the loop and leaves m = [1], while the target stores before the loop
// and leaves m = [9].
// Pass: --affine-loop-invariant-code-motion (seen in mlir-opt 22, 19, 16, 15). Report: llvm/llvm-project#128273.
// expect: refuted
func.func @src_affine_licm_store_from_empty_loop(%m: memref<1xi32>, %v: i32) {
  "affine.for"() <{lowerBoundMap = affine_map<() -> (3)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (3)>}> ({
  ^bb0(%i: index):
    "affine.store"(%v, %m) <{map = affine_map<() -> (0)>}> : (i32, memref<1xi32>) -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  func.return
}
func.func @tgt_affine_licm_store_from_empty_loop(%arg0: memref<1xi32>, %arg1: i32) {
  "affine.store"(%arg1, %arg0) <{map = affine_map<() -> (0)>}> : (i32, memref<1xi32>) -> ()
  "affine.for"() <{lowerBoundMap = affine_map<() -> (3)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (3)>}> ({
  ^bb0(%arg2: index):
    "affine.yield"() : () -> ()
  }) : () -> ()
  func.return
}

// -----

// With x = 1 the source doubles the same filled tensor in both iterations and gives 2 + 2 = 4, while the target doubles
// the buffer in place and gives 2 + 4 = 6.
// Pass: --one-shot-bufferize. Report: llvm/llvm-project#90019.
// expect: refuted
func.func @src_bufferize_elementwise_in_loop_in_place(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i32
  %e = "tensor.empty"() : () -> tensor<2xi32>
  %t = "linalg.fill"(%x, %e) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%v1: i32, %v2: i32):
    "linalg.yield"(%v1) : (i32) -> ()
  }) : (i32, tensor<2xi32>) -> tensor<2xi32>
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%acc = %zero) -> (i32) {
    %d = "linalg.map"(%t, %t, %e) ({
    ^bb0(%v3: i32, %v4: i32, %v5: i32):
      %v6 = arith.addi %v3, %v4 : i32
      "linalg.yield"(%v6) : (i32) -> ()
    }) : (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    %v = "tensor.extract"(%d, %c0) : (tensor<2xi32>, index) -> i32
    %s = arith.addi %acc, %v : i32
    scf.yield %s : i32
  }
  func.return %r : i32
}
func.func @tgt_bufferize_elementwise_in_loop_in_place(%arg0: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c0_i32 = arith.constant 0 : i32
  %alloc = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2xi32>
  "linalg.fill"(%arg0, %alloc) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%v1: i32, %v2: i32):
    "linalg.yield"(%v1) : (i32) -> ()
  }) : (i32, memref<2xi32>) -> ()
  %0 = scf.for %arg1 = %c0 to %c2 step %c1 iter_args(%arg2 = %c0_i32) -> (i32) {
    "linalg.map"(%alloc, %alloc, %alloc) ({
    ^bb0(%v3: i32, %v4: i32, %v5: i32):
      %v6 = arith.addi %v3, %v4 : i32
      "linalg.yield"(%v6) : (i32) -> ()
    }) : (memref<2xi32>, memref<2xi32>, memref<2xi32>) -> ()
    %1 = "memref.load"(%alloc, %c0) : (memref<2xi32>, index) -> i32
    %2 = arith.addi %arg2, %1 : i32
    scf.yield %2 : i32
  }
  func.return %0 : i32
}

// -----

// With x = 9 the source leaves 9 in m[1], while the target finally overwrites it from a buffer that was never written.
// Pass: --affine-data-copy-generate=generate-dma=false fast-mem-space=0 (seen in mlir-opt 22, 19, 16, 15). Report:
// llvm/llvm-project#217538.
// expect: refuted
func.func @src_data_copy_with_non_affine_store(%m: memref<2xi32>, %x: i32) {
  %c1 = arith.constant 1 : index
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (2)>}> ({
  ^bb0(%i: index):
    "affine.store"(%x, %m) <{map = affine_map<() -> (1)>}> : (i32, memref<2xi32>) -> ()
    "memref.store"(%x, %m, %c1) : (i32, memref<2xi32>, index) -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  func.return
}
func.func @tgt_data_copy_with_non_affine_store(%arg0: memref<2xi32>, %arg1: i32) {
  %c1 = arith.constant 1 : index
  %c1_0 = arith.constant 1 : index
  %c1_1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %c0_2 = arith.constant 0 : index
  %c1_3 = arith.constant 1 : index
  %alloc = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<1xi32>
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (2)>}> ({
  ^bb0(%arg2: index):
    "affine.store"(%arg1, %arg0) <{map = affine_map<() -> (1)>}> : (i32, memref<2xi32>) -> ()
    "memref.store"(%arg1, %arg0, %c1_3) : (i32, memref<2xi32>, index) -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  %0 = "affine.load"(%alloc) <{map = affine_map<() -> (0)>}> : (memref<1xi32>) -> i32
  "affine.store"(%0, %arg0) <{map = affine_map<() -> (1)>}> : (i32, memref<2xi32>) -> ()
  "memref.dealloc"(%alloc) : (memref<1xi32>) -> ()
  func.return
}

// -----

// With m = [[1, 2, 3, 4], [5, 6, 7, 8]] the source gives [[1, 2], [3, 4]], while the target steps by the wrong stride
// and gives [[1, 2], [5, 6]].
// Pass: --fold-memref-alias-ops (seen in mlir-opt 22, 19). Report: llvm/llvm-project#177016.
// expect: refuted
func.func @src_expand_shape_folded_into_2d_load(%m: memref<2x4xi32>) -> vector<2x2xi32> {
  %c0 = arith.constant 0 : index
  %e = "memref.expand_shape"(%m) <{reassociation = [[0 : i64], [1 : i64, 2 : i64]], static_output_shape = array<i64: 2, 2, 2>}> : (memref<2x4xi32>) -> memref<2x2x2xi32>
  %v = "vector.load"(%e, %c0, %c0, %c0) : (memref<2x2x2xi32>, index, index, index) -> vector<2x2xi32>
  func.return %v : vector<2x2xi32>
}
func.func @tgt_expand_shape_folded_into_2d_load(%arg0: memref<2x4xi32>) -> vector<2x2xi32> {
  %c0 = arith.constant 0 : index
  %0 = "vector.load"(%arg0, %c0, %c0) : (memref<2x4xi32>, index, index) -> vector<2x2xi32>
  func.return %0 : vector<2x2xi32>
}

// -----

// With m = [1, 2, 3] and v = 9 the source leaves m = [9, 9, 9], while the target erases the op and leaves m unchanged.
// Pass: --canonicalize (seen in mlir-opt 19, 16). Report: llvm/llvm-project#130000.
// expect: refuted
func.func @src_fill_like_generic_erased(%m: memref<3xi32>, %v: i32) {
  "linalg.generic"(%m, %m) <{indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%x: i32, %y: i32):
    "linalg.yield"(%v) : (i32) -> ()
  }) : (memref<3xi32>, memref<3xi32>) -> ()
  func.return
}
func.func @tgt_fill_like_generic_erased(%arg0: memref<3xi32>, %arg1: i32) {
  func.return
}

// -----

// With x = 9 and separate buffers the source leaves tmp = out = [0, 9], while the target makes the call before the
// first loop and leaves [9, 9] in both.
// Pass: --affine-loop-fusion (seen in mlir-opt 22). Report: llvm/llvm-project#211599.
// expect: refuted
func.func private @clear(%m: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  "memref.store"(%zero, %m, %c0) : (i32, memref<?xi32>, index) -> ()
  func.return
}
func.func @src_fusion_across_call_on_cast_alias(%tmp: memref<2xi32>, %out: memref<2xi32>, %x: i32) {
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (2)>}> ({
  ^bb0(%i: index):
    "affine.store"(%x, %tmp, %i) <{map = affine_map<(d0) -> (d0)>}> : (i32, memref<2xi32>, index) -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  %alias = "memref.cast"(%tmp) : (memref<2xi32>) -> memref<?xi32>
  func.call @clear(%alias) : (memref<?xi32>) -> ()
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (2)>}> ({
  ^bb0(%i: index):
    %v = "affine.load"(%tmp, %i) <{map = affine_map<(d0) -> (d0)>}> : (memref<2xi32>, index) -> i32
    "affine.store"(%v, %out, %i) <{map = affine_map<(d0) -> (d0)>}> : (i32, memref<2xi32>, index) -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  func.return
}
func.func private @clear_after(%arg0: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c0_i32 = arith.constant 0 : i32
  "memref.store"(%c0_i32, %arg0, %c0) : (i32, memref<?xi32>, index) -> ()
  func.return
}
func.func @tgt_fusion_across_call_on_cast_alias(%arg0: memref<2xi32>, %arg1: memref<2xi32>, %arg2: i32) {
  %cast = "memref.cast"(%arg0) : (memref<2xi32>) -> memref<?xi32>
  func.call @clear_after(%cast) : (memref<?xi32>) -> ()
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (2)>}> ({
  ^bb0(%arg3: index):
    "affine.store"(%arg2, %arg0, %arg3) <{map = affine_map<(d0) -> (d0)>}> : (i32, memref<2xi32>, index) -> ()
    %0 = "affine.load"(%arg0, %arg3) <{map = affine_map<(d0) -> (d0)>}> : (memref<2xi32>, index) -> i32
    "affine.store"(%0, %arg1, %arg3) <{map = affine_map<(d0) -> (d0)>}> : (i32, memref<2xi32>, index) -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  func.return
}

// -----

// With in = [7, 8] the source zeroes a buffer, copies in into its middle and leaves out = [0, 7, 8, 0], while the
// target zeroes the buffer after the copy and leaves out all zero.
// Pass: --affine-loop-fusion (seen in mlir-opt 22). Report: llvm/llvm-project#218696.
// expect: refuted
func.func @src_fusion_across_write_through_view(%in: memref<2xi32>, %out: memref<4xi32>) {
  %zero = arith.constant 0 : i32
  %buf = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<4xi32>
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (4)>}> ({
  ^bb0(%i: index):
    "affine.store"(%zero, %buf, %i) <{map = affine_map<(d0) -> (d0)>}> : (i32, memref<4xi32>, index) -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  %mid = "memref.subview"(%buf) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 1>, static_sizes = array<i64: 2>, static_strides = array<i64: 1>}> : (memref<4xi32>) -> memref<2xi32, strided<[1], offset: 1>>
  "memref.copy"(%in, %mid) : (memref<2xi32>, memref<2xi32, strided<[1], offset: 1>>) -> ()
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (4)>}> ({
  ^bb0(%i: index):
    %v = "affine.load"(%buf, %i) <{map = affine_map<(d0) -> (d0)>}> : (memref<4xi32>, index) -> i32
    "affine.store"(%v, %out, %i) <{map = affine_map<(d0) -> (d0)>}> : (i32, memref<4xi32>, index) -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  func.return
}
func.func @tgt_fusion_across_write_through_view(%arg0: memref<2xi32>, %arg1: memref<4xi32>) {
  %c0_i32 = arith.constant 0 : i32
  %alloc = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<4xi32>
  %subview = "memref.subview"(%alloc) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 1>, static_sizes = array<i64: 2>, static_strides = array<i64: 1>}> : (memref<4xi32>) -> memref<2xi32, strided<[1], offset: 1>>
  "memref.copy"(%arg0, %subview) : (memref<2xi32>, memref<2xi32, strided<[1], offset: 1>>) -> ()
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (4)>}> ({
  ^bb0(%arg2: index):
    "affine.store"(%c0_i32, %alloc, %arg2) <{map = affine_map<(d0) -> (d0)>}> : (i32, memref<4xi32>, index) -> ()
    %0 = "affine.load"(%alloc, %arg2) <{map = affine_map<(d0) -> (d0)>}> : (memref<4xi32>, index) -> i32
    "affine.store"(%0, %arg1, %arg2) <{map = affine_map<(d0) -> (d0)>}> : (i32, memref<4xi32>, index) -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  func.return
}

// -----

// With x = 10 and separate buffers the source leaves out = [12, 10], while the target copies the first element before
// the second call and leaves [11, 10].
// Pass: --pass-pipeline=builtin.module(func.func(affine-loop-fusion{mode=producer maximal})) (seen in mlir-opt 22).
// Report: llvm/llvm-project#211591.
// expect: refuted
func.func private @bump(%m: memref<2xi32>) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %v = "memref.load"(%m, %c0) : (memref<2xi32>, index) -> i32
  %w = arith.addi %v, %one : i32
  "memref.store"(%w, %m, %c0) : (i32, memref<2xi32>, index) -> ()
  func.return
}
func.func @src_fusion_producer_with_call(%tmp: memref<2xi32>, %out: memref<2xi32>, %x: i32) {
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (2)>}> ({
  ^bb0(%i: index):
    "affine.store"(%x, %tmp, %i) <{map = affine_map<(d0) -> (d0)>}> : (i32, memref<2xi32>, index) -> ()
    func.call @bump(%tmp) : (memref<2xi32>) -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (2)>}> ({
  ^bb0(%i: index):
    %v = "affine.load"(%tmp, %i) <{map = affine_map<(d0) -> (d0)>}> : (memref<2xi32>, index) -> i32
    "affine.store"(%v, %out, %i) <{map = affine_map<(d0) -> (d0)>}> : (i32, memref<2xi32>, index) -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  func.return
}
func.func private @bump_after(%arg0: memref<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1_i32 = arith.constant 1 : i32
  %0 = "memref.load"(%arg0, %c0) : (memref<2xi32>, index) -> i32
  %1 = arith.addi %0, %c1_i32 : i32
  "memref.store"(%1, %arg0, %c0) : (i32, memref<2xi32>, index) -> ()
  func.return
}
func.func @tgt_fusion_producer_with_call(%arg0: memref<2xi32>, %arg1: memref<2xi32>, %arg2: i32) {
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (2)>}> ({
  ^bb0(%arg3: index):
    "affine.store"(%arg2, %arg0, %arg3) <{map = affine_map<(d0) -> (d0)>}> : (i32, memref<2xi32>, index) -> ()
    func.call @bump_after(%arg0) : (memref<2xi32>) -> ()
    %0 = "affine.load"(%arg0, %arg3) <{map = affine_map<(d0) -> (d0)>}> : (memref<2xi32>, index) -> i32
    "affine.store"(%0, %arg1, %arg3) <{map = affine_map<(d0) -> (d0)>}> : (i32, memref<2xi32>, index) -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  func.return
}

// -----

// With data = [1, 0, 0] the source doubles the original first element each time and leaves [2, 2, 2], while the target
// overwrites that element before the later reads and leaves [2, 4, 4].
// Pass: --affine-loop-fusion (seen in mlir-opt 22, 19, 15). Report: llvm/llvm-project#212032.
// expect: refuted
func.func @src_fusion_write_overtakes_read(%data: memref<3xi32>) {
  %tmp = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<3xi32>
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (3)>}> ({
  ^bb0(%i: index):
    %first = "affine.load"(%data) <{map = affine_map<() -> (0)>}> : (memref<3xi32>) -> i32
    %twice = arith.addi %first, %first : i32
    "affine.store"(%twice, %tmp, %i) <{map = affine_map<(d0) -> (d0)>}> : (i32, memref<3xi32>, index) -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (3)>}> ({
  ^bb0(%i: index):
    %v = "affine.load"(%tmp, %i) <{map = affine_map<(d0) -> (d0)>}> : (memref<3xi32>, index) -> i32
    "affine.store"(%v, %data, %i) <{map = affine_map<(d0) -> (d0)>}> : (i32, memref<3xi32>, index) -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  func.return
}
func.func @tgt_fusion_write_overtakes_read(%arg0: memref<3xi32>) {
  %alloc = "memref.alloc"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<1xi32>
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (3)>}> ({
  ^bb0(%arg1: index):
    %0 = "affine.load"(%arg0) <{map = affine_map<() -> (0)>}> : (memref<3xi32>) -> i32
    %1 = arith.addi %0, %0 : i32
    "affine.store"(%1, %alloc) <{map = affine_map<() -> (0)>}> : (i32, memref<1xi32>) -> ()
    %2 = "affine.load"(%alloc) <{map = affine_map<() -> (0)>}> : (memref<1xi32>) -> i32
    "affine.store"(%2, %arg0, %arg1) <{map = affine_map<(d0) -> (d0)>}> : (i32, memref<3xi32>, index) -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  func.return
}

// -----

// A fresh buffer aliases no argument.
// Pass: --mem2reg.
// expect: proved
func.func @src_local_buffer_promoted(%q: memref<?xi32>, %i: index, %x: i32, %y: i32) -> i32 {
  %p = "memref.alloca"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<i32>
  "memref.store"(%x, %p) : (i32, memref<i32>) -> ()
  "memref.store"(%y, %q, %i) : (i32, memref<?xi32>, index) -> ()
  %v = "memref.load"(%p) : (memref<i32>) -> i32
  func.return %v : i32
}
func.func @tgt_local_buffer_promoted(%arg0: memref<?xi32>, %arg1: index, %arg2: i32, %arg3: i32) -> i32 {
  "memref.store"(%arg3, %arg0, %arg1) : (i32, memref<?xi32>, index) -> ()
  func.return %arg2 : i32
}

// -----

// The global may have been written before the call.
// expect: refuted kind=value
"memref.global"() <{initial_value = dense<7> : tensor<i32>, sym_name = "g", type = memref<i32>}> : () -> ()
func.func @src_mutable_global_folded() -> i32 {
  %p = "memref.get_global"() <{name = @g}> : () -> memref<i32>
  %v = "memref.load"(%p) : (memref<i32>) -> i32
  func.return %v : i32
}
func.func @tgt_mutable_global_folded() -> i32 {
  %v = arith.constant 7 : i32
  func.return %v : i32
}

// -----

// With m all 0 and v = 9 the source runs i = -2, -1 and 0 and leaves [9, 9, 9], while the target skips the negative
// iterations and leaves [0, 0, 9].
// Pass: --scf-parallel-loop-tiling=parallel-loop-tile-sizes=2 no-min-max-bounds=true (seen in mlir-opt 22, 19, 16, 15).
// Report: llvm/llvm-project#223233.
// expect: refuted
func.func @src_parallel_tiling_unsigned_guard(%m: memref<3xi32>, %v: i32) {
  %lb = arith.constant -2 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.parallel (%i) = (%lb) to (%c1) step (%c1) {
    %p = arith.addi %i, %c2 : index
    "memref.store"(%v, %m, %p) : (i32, memref<3xi32>, index) -> ()
  }
  func.return
}
func.func @tgt_parallel_tiling_unsigned_guard(%arg0: memref<3xi32>, %arg1: i32) {
  %c-2 = arith.constant -2 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c0 = arith.constant 0 : index
  %c2_0 = arith.constant 2 : index
  %0 = arith.muli %c1, %c2_0 : index
  scf.parallel (%arg2) = (%c-2) to (%c1) step (%0) {
    scf.parallel (%arg3) = (%c0) to (%0) step (%c1) {
      %1 = arith.addi %arg3, %arg2 : index
      %true = arith.constant true
      %2 = arith.muli %arg3, %c1 : index
      %3 = arith.addi %2, %arg2 : index
      %4 = arith.cmpi ult, %3, %c1 : index
      %5 = arith.andi %true, %4 : i1
      scf.if %5 {
        %6 = arith.addi %1, %c2 : index
        "memref.store"(%arg1, %arg0, %6) : (i32, memref<3xi32>, index) -> ()
      }
    }
  }
  func.return
}

// -----

// With n = 2 and x = 1 the source doubles the cell twice and gives 4, while the target forwards the first store into
// every iteration and gives 2.
// Pass: --affine-scalrep (seen in mlir-opt 19, 16, 15). Report: llvm/llvm-project#53034.
// expect: refuted
func.func @src_scalrep_ignores_store_in_loop(%n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %cell = "memref.alloca"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<1xi32>
  "affine.store"(%x, %cell) <{map = affine_map<() -> (0)>}> : (i32, memref<1xi32>) -> ()
  scf.for %i = %c0 to %n step %c1 {
    %v = "affine.load"(%cell) <{map = affine_map<() -> (0)>}> : (memref<1xi32>) -> i32
    %w = arith.addi %v, %v : i32
    "affine.store"(%w, %cell) <{map = affine_map<() -> (0)>}> : (i32, memref<1xi32>) -> ()
  }
  %r = "affine.load"(%cell) <{map = affine_map<() -> (0)>}> : (memref<1xi32>) -> i32
  func.return %r : i32
}
func.func @tgt_scalrep_ignores_store_in_loop(%arg0: index, %arg1: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %alloca = "memref.alloca"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<1xi32>
  "affine.store"(%arg1, %alloca) <{map = affine_map<() -> (0)>}> : (i32, memref<1xi32>) -> ()
  scf.for %arg2 = %c0 to %arg0 step %c1 {
    %1 = arith.addi %arg1, %arg1 : i32
    "affine.store"(%1, %alloca) <{map = affine_map<() -> (0)>}> : (i32, memref<1xi32>) -> ()
  }
  %0 = "affine.load"(%alloca) <{map = affine_map<() -> (0)>}> : (memref<1xi32>) -> i32
  func.return %0 : i32
}

// -----

// %p and %q may be the same buffer.
// expect: refuted
func.func @src_store_forwarded_past_an_alias(%p: memref<?xi32>, %q: memref<?xi32>, %i: index, %x: i32, %y: i32) -> i32 {
  "memref.store"(%x, %p, %i) : (i32, memref<?xi32>, index) -> ()
  "memref.store"(%y, %q, %i) : (i32, memref<?xi32>, index) -> ()
  %v = "memref.load"(%p, %i) : (memref<?xi32>, index) -> i32
  func.return %v : i32
}
func.func @tgt_store_forwarded_past_an_alias(%p: memref<?xi32>, %q: memref<?xi32>, %i: index, %x: i32, %y: i32) -> i32 {
  "memref.store"(%x, %p, %i) : (i32, memref<?xi32>, index) -> ()
  "memref.store"(%y, %q, %i) : (i32, memref<?xi32>, index) -> ()
  %v = "memref.load"(%p, %i) : (memref<?xi32>, index) -> i32
  func.return %x : i32
}

// -----

// The caller sees the buffer's final contents.
// expect: refuted
func.func @src_store_to_an_argument_dropped(%q: memref<?xi32>, %i: index, %y: i32) {
  "memref.store"(%y, %q, %i) : (i32, memref<?xi32>, index) -> ()
  func.return
}
func.func @tgt_store_to_an_argument_dropped(%q: memref<?xi32>, %i: index, %y: i32) {
  func.return
}

// -----

// With a zeroed buffer and v = 9 the source fills the even positions and leaves [9, 0, 9, 0], while the target fills
// two neighbours and leaves [9, 9, 0, 0].
// Pass: --affine-super-vectorize=virtual-vector-size=2 (seen in mlir-opt 22, 19, 16, 15). Report:
// llvm/llvm-project#225247.
// expect: refuted
func.func @src_super_vectorize_strided_loop_as_contiguous(%buf: memref<4xi32>, %v: i32) {
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 2 : index, upperBoundMap = affine_map<() -> (4)>}> ({
  ^bb0(%i: index):
    "affine.store"(%v, %buf, %i) <{map = affine_map<(d0) -> (d0)>}> : (i32, memref<4xi32>, index) -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  func.return
}
func.func @tgt_super_vectorize_strided_loop_as_contiguous(%arg0: memref<4xi32>, %arg1: i32) {
  %0 = "vector.broadcast"(%arg1) : (i32) -> vector<2xi32>
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 4 : index, upperBoundMap = affine_map<() -> (4)>}> ({
  ^bb0(%arg2: index):
    "vector.transfer_write"(%0, %arg0, %arg2) <{in_bounds = [false], operandSegmentSizes = array<i32: 1, 1, 1, 0>, permutation_map = affine_map<(d0) -> (d0)>}> : (vector<2xi32>, memref<4xi32>, index) -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  func.return
}

// -----

// With p = q = 0 and m holding 1 to 15 in row order the source leaves 4 in m[0][2][1], while the target reads
// m[0][1][2] before it is written and leaves 8.
// Pass: --affine-loop-tile=tile-size=2 (seen in mlir-opt 22, 19, 16, 15). Report: llvm/llvm-project#210585.
// expect: refuted
func.func @src_tiling_after_failed_dependence_check(%m: memref<1x3x5xi32>, %p: index, %q: index) {
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (2)>}> ({
  ^bb0(%i: index):
    "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (4)>}> ({
    ^bb1(%j: index):
      %v = "affine.load"(%m, %i, %j, %p, %q) <{map = affine_map<(d0, d1)[s0, s1] -> (s0 * s1, d0, d1 + 1)>}> : (memref<1x3x5xi32>, index, index, index, index) -> i32
      "affine.store"(%v, %m, %i, %j, %p, %q) <{map = affine_map<(d0, d1)[s0, s1] -> (s0 * s1, d0 + 1, d1)>}> : (i32, memref<1x3x5xi32>, index, index, index, index) -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  func.return
}
func.func @tgt_tiling_after_failed_dependence_check(%arg0: memref<1x3x5xi32>, %arg1: index, %arg2: index) {
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 2 : index, upperBoundMap = affine_map<() -> (2)>}> ({
  ^bb0(%arg3: index):
    "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 2 : index, upperBoundMap = affine_map<() -> (4)>}> ({
    ^bb1(%arg4: index):
      "affine.for"(%arg3, %arg3) <{lowerBoundMap = affine_map<(d0) -> (d0)>, operandSegmentSizes = array<i32: 1, 1, 0>, step = 1 : index, upperBoundMap = affine_map<(d0) -> (d0 + 2)>}> ({
      ^bb2(%arg5: index):
        "affine.for"(%arg4, %arg4) <{lowerBoundMap = affine_map<(d0) -> (d0)>, operandSegmentSizes = array<i32: 1, 1, 0>, step = 1 : index, upperBoundMap = affine_map<(d0) -> (d0 + 2)>}> ({
        ^bb3(%arg6: index):
          %0 = "affine.load"(%arg0, %arg5, %arg6, %arg1, %arg2) <{map = affine_map<(d0, d1)[s0, s1] -> (s0 * s1, d0, d1 + 1)>}> : (memref<1x3x5xi32>, index, index, index, index) -> i32
          "affine.store"(%0, %arg0, %arg5, %arg6, %arg1, %arg2) <{map = affine_map<(d0, d1)[s0, s1] -> (s0 * s1, d0 + 1, d1)>}> : (i32, memref<1x3x5xi32>, index, index, index, index) -> ()
          "affine.yield"() : () -> ()
        }) : (index, index) -> ()
        "affine.yield"() : () -> ()
      }) : (index, index) -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  func.return
}

// -----

// With m = [[1, 2, 3], [4, 5, 6], [7, 8, 9]] the source leaves 3 in m[2][0], while the target reads m[1][1] before it
// is written and leaves 5.
// Pass: --pass-pipeline=builtin.module(func.func(affine-loop-unroll-jam{unroll-jam-factor=2})) (seen in mlir-opt 22,
// 19, 16). Report: llvm/llvm-project#196554.
// expect: refuted
func.func @src_unroll_jam_reverses_dependence(%m: memref<3x3xi32>) {
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (2)>}> ({
  ^bb0(%i: index):
    "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (2)>}> ({
    ^bb1(%j: index):
      %v = "affine.load"(%m, %i, %j) <{map = affine_map<(d0, d1) -> (d0, d1 + 1)>}> : (memref<3x3xi32>, index, index) -> i32
      "affine.store"(%v, %m, %i, %j) <{map = affine_map<(d0, d1) -> (d0 + 1, d1)>}> : (i32, memref<3x3xi32>, index, index) -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  func.return
}
func.func @tgt_unroll_jam_reverses_dependence(%arg0: memref<3x3xi32>) {
  %c0 = arith.constant 0 : index
  "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (2)>}> ({
  ^bb0(%arg1: index):
    %0 = "affine.load"(%arg0, %c0, %arg1) <{map = affine_map<(d0, d1) -> (d0, d1 + 1)>}> : (memref<3x3xi32>, index, index) -> i32
    "affine.store"(%0, %arg0, %c0, %arg1) <{map = affine_map<(d0, d1) -> (d0 + 1, d1)>}> : (i32, memref<3x3xi32>, index, index) -> ()
    %1 = "affine.apply"(%c0) <{map = affine_map<(d0) -> (d0 + 1)>}> : (index) -> index
    %2 = "affine.load"(%arg0, %1, %arg1) <{map = affine_map<(d0, d1) -> (d0, d1 + 1)>}> : (memref<3x3xi32>, index, index) -> i32
    "affine.store"(%2, %arg0, %1, %arg1) <{map = affine_map<(d0, d1) -> (d0 + 1, d1)>}> : (i32, memref<3x3xi32>, index, index) -> ()
    "affine.yield"() : () -> ()
  }) : () -> ()
  func.return
}
