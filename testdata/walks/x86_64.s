# Never run: tests write samples at its labels. A label `f_g` is where f's call of g returns.
.macro function name
    .type \name, @function
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro framed name
function \name
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
in_\name:
    nop
.endm

.macro end_framed name
    pop %rbp
    .cfi_def_cfa %rsp, 8
    ret
end \name
.endm

.macro calls caller, callee
    call \callee
\caller\()_\callee:
    nop
.endm

.globl _start
function _start
    .cfi_undefined %rip
    calls start, outer
    hlt
end _start

framed outer
    calls outer, middle
    calls outer, other
end_framed outer

framed middle
    calls middle, inner
    calls middle, frameless
    calls middle, middle
    call *%rax
middle_pointer:
    nop
end_framed middle

framed inner
end_framed inner

framed other
end_framed other

function frameless
    nop
    ret
end frameless

# Like libgcc's _Unwind_Resume.
function thrower
    push %rax
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rax, -16
in_thrower:
    ud2
end thrower

# Like the C library's clone(), with no table.
    .type cloner, @function
cloner:
    syscall
    ret
    .size cloner, . - cloner

# Like V8's, it has no table, and removes its caller's arguments.
    .type interpreter, @function
interpreter:
    push %rbp
    mov %rsp, %rbp
    call *%rax
interpreter_pointer:
    leave
    pop %rcx
    pop %rdx
    pop %rdx
    push %rcx
    ret
    .size interpreter, . - interpreter

function trampoline
    .cfi_signal_frame
    mov $15, %rax
    syscall
end trampoline
    .skip 16, 0xcc

# Like glibc's clone3(): its table ends before the system call, and the child's code has its own.
    .type spawner, @function
spawner:
    syscall
in_spawner:
    test %rax, %rax
    jz spawner_child
    ret
spawner_child:
    .cfi_startproc
    .cfi_undefined %rip
    call *%rdx
    .skip 16, 0xf4
    .cfi_endproc
    .size spawner, . - spawner

# Its table misses the epilogue, as those of assembly code often do.
function misdescribed
    push %rbx
    .cfi_adjust_cfa_offset 8
    pop %rbx
after_pop:
    ret
end misdescribed
