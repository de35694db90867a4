package workload

import (
	"crypto/sha1"
	"encoding/binary"
	"iter"
)

// Lines yields n different lines of 300 bytes. Each is newly allocated, as a
// reader's would be.
func Lines(n int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for i := range n {
			line := make([]byte, 300)
			binary.LittleEndian.PutUint64(line, uint64(i))
			if !yield(line) {
				return
			}
		}
	}
}

// HashLine hashes the whole line five times with SHA-1.
func HashLine(line []byte) uint64 {
	var total uint64
	for range 5 {
		digest := sha1.Sum(line)
		total += binary.LittleEndian.Uint64(digest[:])
	}
	return total
}
