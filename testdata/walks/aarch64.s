// Never run: tests write samples at its labels. A label `f_g` is where f's call of g returns.
.macro function name
    .type \name, %function
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro framed name, callee
function \name
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset 29, -16
    .cfi_offset 30, -8
    mov x29, sp
in_\name:
    bl \callee
\name\()_\callee:
    ldp x29, x30, [sp], 16
    .cfi_restore 29
    .cfi_restore 30
    .cfi_def_cfa_offset 0
    ret
end \name
.endm

.globl _start
function _start
    .cfi_undefined 30
    bl outer
start_outer:
    brk 0
end _start

framed outer, middle
framed middle, frameless

function frameless
    ret
end frameless
