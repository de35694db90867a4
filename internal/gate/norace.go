//go:build !race

package gate

const slowdown = 1
