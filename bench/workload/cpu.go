package workload

import (
	"crypto/sha256"
	"time"
)

var block [64 << 10]byte

// Calibrate returns how many bytes one core hashes in a second. Tasks do a
// fixed amount of work rather than watch the clock, which would count time
// spent waiting for a core as progress.
func Calibrate() float64 {
	fastest := time.Hour
	for range 20 {
		start := time.Now()
		hash(64 * len(block))
		fastest = min(fastest, time.Since(start))
	}
	return float64(64*len(block)) / max(fastest, time.Microsecond).Seconds()
}

// Burn hashes for what takes d on a core of its own.
func Burn(d time.Duration, hashRate float64) { hash(int(d.Seconds() * hashRate)) }

func hash(n int) {
	for ; n > 0; n -= len(block) {
		sha256.Sum256(block[:min(n, len(block))])
	}
}
