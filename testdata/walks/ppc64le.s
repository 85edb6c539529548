# Never run: tests write samples at its labels. A label `f_g` is where f's call of g returns.
.abiversion 2

.macro function name
    .type \name, @function
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro framed name, callee, last=blr
function \name
    mflr 0
    std 0, 16(1)
    stdu 1, -32(1)
    .cfi_def_cfa_offset 32
    .cfi_offset 65, 16
in_\name:
    bl \callee
\name\()_\callee:
    addi 1, 1, 32
    .cfi_def_cfa_offset 0
leaving_\name:
    ld 0, 16(1)
    mtlr 0
    .cfi_restore 65
    \last
end \name
.endm

.globl _start
function _start
    .cfi_undefined 65
    bl outer
start_outer:
    bl jumper
start_jumper:
    trap
end _start

framed outer, middle
framed jumper, middle, "b outer"
framed middle, frameless

function frameless
    blr
end frameless
