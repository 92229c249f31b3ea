// mlir-opt 22's --canonicalize gets @low_byte wrong, and @twice right.
func.func @low_byte(%x: index) -> index {
  %byte = arith.index_cast %x : index to i8
  %back = arith.index_cast %byte : i8 to index
  return %back : index
}

func.func @twice(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %same = arith.addi %x, %zero : i32
  %twice = arith.addi %same, %x : i32
  return %twice : i32
}
