// A wrong fold: the quotient is computed at 64 bits, but index may have 32.
func.func @src() -> index {
  %all = arith.constant -1 : index
  %two = arith.constant 2 : index
  %half = arith.divui %all, %two : index
  return %half : index
}

func.func @tgt() -> index {
  %half = arith.constant 9223372036854775807 : index
  return %half : index
}
