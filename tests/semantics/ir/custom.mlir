// Every kind of custom form, type and attribute that the reader knows.
#shift = affine_map<(i, j)[n] -> (i * 4 - j + n, j floordiv 2, -i, (i + 1) mod 3)>
!row = vector<4xi32>

module @outer attributes {demo.note = "tab\there \22quoted\22 \C3\A9", demo.flag} {
  func.func private @declared(i32 {demo.a = 1 : i8}, tensor<*xf32>) -> (i32 {demo.r})

  func.func @integers(%x: i32, %y: i32, %v: !row, %n: index) -> (i32, i1) {
    %c = arith.constant 0xFFFFFFFF : i32
    %t = arith.constant true
    %a = arith.addi %x, %y overflow<nuw, nsw> : i32
    %b = arith.divsi %a, %c exact {demo.tag = [1, 2.5, "x", @outer::@declared, unit]} : i32
    %sum, %carry = arith.addui_extended %x, %y : i32, i1
    %p:2 = arith.mulsi_extended %x, %b : i32
    %lt = arith.cmpi slt, %v, %v : !row
    %s = arith.select %lt, %v, %v : vector<4xi1>, !row
    %w = arith.extsi %p#1 : i32 to i65
    %k = arith.trunci %w overflow<nsw> : i65 to i7
    %i = arith.index_castui %k : i7 to index
    %one = index.constant -1
    %no = index.bool.constant false
    %size = index.sizeof
    %d = index.ceildivs %i, %one
    %e = index.cmp ule(%d, %n)
    %f = index.casts %d : index to i32
    %u = ub.poison : i32
    %z = llvm.freeze %u : i32
    llvm.intr.assume %e : i1
    %l = math.ctlz %z : i32
    %q = arith.select %t, %l, %p : i32
    %o = builtin.unrealized_conversion_cast %q, %e : i32, i1 to !demo.pair<i32, i1>
    return %q, %carry : i32, i1
  }

  func.func @floats(%x: f32, %i: i8) -> f16 {
    %tenth = arith.constant 0.1 : f32
    %nan = arith.constant 0x7FC00001 : f32
    %zero = arith.constant -0.0 : bf16
    %wide = arith.constant 0.1 : f128
    %tiny = arith.constant 1.5e-2 : f8E4M3FN
    %a = arith.addf %x, %tenth fastmath<ninf, nnan> : f32
    %b = math.fma %a, %a, %nan fastmath<fast> : f32
    %c = math.clampf %a to [%b, %x] : f32
    %d = math.fpowi %c, %i : f32, i8
    %e = math.isnan %d : f32
    %f = arith.cmpf "une", %a, %b : f32
    %sin, %cos = math.sincos %d : f32
    %h = arith.truncf %cos downward fastmath<contract> : f32 to f16
    return %h : f16
  }

  func.func @shapes(%m: memref<?x4xf32, strided<[?, -1], offset: 2>, 3>, %s: vector<2x[4]xf32>, %c: complex<f32>,
                    %t: tuple<i1, none>, %k: memref<2xi8, affine_map<(d0) -> (d0)>, 0>) attributes {
      demo.map = #shift, demo.set = affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 == 0)>, demo.list = array<i16: -1, 2>} {
    %0 = arith.constant dense<[[1, -2], [3, 255]]> : tensor<2x2xi8>
    %1 = arith.constant dense<[7, 7]> : vector<2xindex>
    %2 = arith.constant dense<"0x0000803F00000040"> : tensor<2xf32>
    %3 = arith.constant dense<[true, false, true]> : vector<3xi1>
    %4 = arith.constant sparse<[[0, 1], [1, 0]], [5, 6]> : tensor<2x2xi32>
    %5 = arith.constant dense<> : tensor<0x3xi32>
    %6 = arith.constant dense_resource<weights> : tensor<2xi16>
    return
  }

  func.func @loops(%n: index, %b: i8, %c: i1, %t: tensor<4xf32>) -> index {
    %c1 = arith.constant 1 : index
    %r = scf.for %i = %c1 to %n step %c1 iter_args(%acc = %n) -> (index) {
      %next = scf.if %c -> index {
        scf.yield %i : index
      } else {
        scf.yield %acc : index
      }
      scf.yield %next : index
    }
    scf.for unsigned %i = %b to %b step %b : i8 {
      scf.if %c {
        cf.assert %c, "100% sure"
      }
    } {demo.unroll}
    %w:2 = scf.while (%a = %n) : (index) -> (index, i1) {
      scf.condition(%c) %a, %c : index, i1
    } do {
    ^body(%a: index, %unused: i1):
      scf.yield %a : index
    }
    %s = scf.index_switch %n -> index
    case -2 { scf.yield %r : index }
    default { scf.yield %w#0 : index }
    %p = scf.parallel (%i, %j) = (%c1, %c1) to (%n, %n) step (%c1, %c1) init (%s) -> index {
      scf.reduce(%j : index) {
      ^bb0(%left: index, %right: index):
        scf.reduce.return %left : index
      }
    }
    scf.parallel (%i) = (%c1) to (%n) step (%c1) {
    }
    scf.forall (%i, %j) in (4, %n) {
    }
    %f = scf.forall (%i) = (1) to (%n) step (2) shared_outs(%out = %t) -> (tensor<4xf32>) {
      scf.forall.in_parallel {
      }
    }
    %e = scf.execute_region -> index no_inline {
      cf.br ^end
    ^end:
      scf.yield %p : index
    }
    return %e : index
  }

  func.func nested @branches(%x: i32, %c: i1, %t: tensor<*xf32>) -> i32 {
    cf.br ^first
  ^second(%y: i32):
    %callee = constant @declared : (i32, tensor<*xf32>) -> i32
    %z = call_indirect %callee(%later, %t) : (i32, tensor<*xf32>) -> i32
    cf.switch %z : i32, [default: ^end(%y : i32), -1: ^never, 7: ^end(%z : i32)]
  ^first:
    %later = call @declared(%x, %t) : (i32, tensor<*xf32>) -> i32
    cf.cond_br %c weights([3, 1]), ^second(%x : i32), ^never
  ^never:
    ub.unreachable
  ^end(%r: i32):
    return %r : i32
  }

  module {
    "demo.graph"() ({
      %a = "demo.node"(%b) : (i32) -> i32
      %b = "demo.node"(%a) <{weight = #demo.weight<"a>b" -> [1]>}> : (i32) -> i32
    }) : () -> ()
  }
}

{-#
  dialect_resources: { builtin: { weights: "0x020000000100FFFF" } }
#-}
