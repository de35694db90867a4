package workload

// Ints returns the numbers from 0 up to n.
func Ints(n int) []int {
	ints := make([]int, n)
	for i := range ints {
		ints[i] = i
	}
	return ints
}

// Sum is never inlined: copies of so tight a loop differ in speed by their
// alignment, which would decide between contenders.
//
//go:noinline
func Sum(ints []int) int {
	var total int
	for _, x := range ints {
		total += x
	}
	return total
}
