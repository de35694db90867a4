package argmax

import "golang.org/x/sys/unix"

// MaxArg is the length of the longest single argument. macOS has no such limit
// of its own, so this is the line of its oldest releases.
const MaxArg = 256<<10 - 1

// System returns ARG_MAX, which arguments and environment share.
func System() int {
	n, err := unix.SysctlUint32("kern.argmax")
	if err != nil {
		return MaxArg + 1
	}
	return int(n)
}
