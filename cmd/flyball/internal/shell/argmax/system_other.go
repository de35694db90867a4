//go:build !linux && !darwin && !windows

package argmax

// MaxArg is the length of the longest single argument, less its terminator.
const MaxArg = 128<<10 - 1

// System returns a safe guess at ARG_MAX, which arguments and environment share.
func System() int { return 256 << 10 }
