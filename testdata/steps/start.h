#pragma once

#ifdef __clang__
#define KEEP __attribute__((noinline))
#else
#define KEEP __attribute__((noipa))
#endif

int main(void);
/* Installs the handler, and runs it once. The two kinds of handler get different frames. */
void raise_signal(void (*handler)(int), int with_info);
_Noreturn void leave(int status);
