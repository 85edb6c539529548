// Spends its time on the system stack: in C, in growing stacks, and in allocating.
package main

/*
__attribute__((noinline)) static long spin(long n) {
	volatile long total = 0;
	for (long i = 0; i < n; i++) total += i;
	return total;
}
static long in_c(long n) { return spin(n) + 1; }
*/
// #cgo CFLAGS: -O0 -fno-omit-frame-pointer
import "C"

var sink []byte

//go:noinline
func at_c() { C.in_c(400000) }

//go:noinline
func at_grow(depth int) int {
	var room [64]int
	if depth == 0 {
		return 0
	}
	room[depth%64] = at_grow(depth - 1)
	return room[(depth+1)%64]
}

//go:noinline
func at_allocate() {
	for i := 0; i < 50; i++ {
		sink = make([]byte, 40000)
	}
}

//go:noinline
func at(done chan bool) {
	at_c()
	at_grow(90)
	at_allocate()
	done <- true
}

func main() {
	done := make(chan bool)
	for i := 0; i < 500; i++ {
		go at(done)
		<-done
	}
}
