// y[i] = 8 * x[i] + bias, for each i below n, in blocks of 256.
tt.func public @scale(%x: !tt.ptr<i32>, %y: !tt.ptr<i32>, %bias: i32, %n: i32) {
  %block = arith.constant 256 : i32
  %eight = arith.constant dense<8> : tensor<256xi32>
  %id = tt.get_program_id x : i32
  %first = arith.muli %id, %block : i32
  %firsts = tt.splat %first : i32 -> tensor<256xi32>
  %lanes = tt.make_range {start = 0 : i32, end = 256 : i32} : tensor<256xi32>
  %i = arith.addi %firsts, %lanes : tensor<256xi32>
  %ends = tt.splat %n : i32 -> tensor<256xi32>
  %inside = arith.cmpi slt, %i, %ends : tensor<256xi32>
  %xs = tt.splat %x : !tt.ptr<i32> -> tensor<256x!tt.ptr<i32>>
  %from = tt.addptr %xs, %i : tensor<256x!tt.ptr<i32>>, tensor<256xi32>
  %values = tt.load %from, %inside : tensor<256x!tt.ptr<i32>>
  %scaled = arith.muli %values, %eight : tensor<256xi32>
  %biases = tt.splat %bias : i32 -> tensor<256xi32>
  %sums = arith.addi %scaled, %biases : tensor<256xi32>
  %ys = tt.splat %y : !tt.ptr<i32> -> tensor<256x!tt.ptr<i32>>
  %to = tt.addptr %ys, %i : tensor<256x!tt.ptr<i32>>, tensor<256xi32>
  tt.store %to, %sums, %inside : tensor<256x!tt.ptr<i32>>
  tt.return
}
