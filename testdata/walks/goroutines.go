// Goroutines that grow their stacks, allocate, are preempted and wait for each other.
package main

import "sync"

var kept []byte

//go:noinline
func spin(rounds int) (sum int) {
	for i := 0; i < rounds; i++ {
		sum += i * i
	}
	return
}

//go:noinline
func descend(depth int) int {
	if depth == 0 {
		kept = make([]byte, 4096)
		return spin(20000)
	}
	return descend(depth-1) + 1
}

func work(group *sync.WaitGroup) {
	for i := 0; i < 100; i++ {
		descend(i)
	}
	group.Done()
}

func main() {
	var group sync.WaitGroup
	for i := 0; i < 100; i++ {
		group.Add(1)
		go work(&group)
	}
	group.Wait()
}
