package argmax

import "syscall"

// MaxArg is the length of the longest single argument, which is the whole line.
const MaxArg = 32766

// System returns the length of the longest line that CreateProcess takes.
func System() int { return MaxArg + 1 }

// Cost returns what arg takes of the [Limit]: its bytes once quoted, and a space.
func Cost(arg string) int { return len(syscall.EscapeArg(arg)) + 1 }

// The environment has a block of its own.
func environment() int { return 0 }
