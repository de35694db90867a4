//go:build race

package gate

// slowdown is how much longer the race detector makes a try at a lock take.
const slowdown = 50
