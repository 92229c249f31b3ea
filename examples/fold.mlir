// A right fold: (x + y) - y is x.
func.func @src(%x: i32, %y: i32) -> i32 {
  %sum = arith.addi %x, %y : i32
  %r = arith.subi %sum, %y : i32
  return %r : i32
}

func.func @tgt(%x: i32, %y: i32) -> i32 {
  return %x : i32
}
