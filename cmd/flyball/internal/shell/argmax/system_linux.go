package argmax

import "golang.org/x/sys/unix"

// MaxArg is the length of the longest single argument, less its terminator.
// The script of sh -c is one argument.
const MaxArg = 128<<10 - 1

// System returns ARG_MAX, which arguments and environment share. Linux allows
// a quarter of the stack's limit, within bounds.
func System() int {
	const least, most = 128 << 10, 6 << 20
	var stack unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_STACK, &stack) != nil {
		return least
	}
	return int(min(max(stack.Cur/4, least), most))
}
