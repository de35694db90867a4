//go:build !windows

package argmax

import "os"

// The size on a 64-bit kernel, which a 32-bit program may be running on.
const pointer = 8

// Cost returns what arg takes of the [Limit]: its bytes, a terminator and a pointer.
func Cost(arg string) int { return len(arg) + 1 + pointer }

func environment() (n int) {
	for _, v := range os.Environ() {
		n += Cost(v)
	}
	return n
}
