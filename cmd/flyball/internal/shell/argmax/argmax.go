// Package argmax knows how long a command line the OS accepts.
package argmax

// headroom is left for what is added on the way to the program: its path, the
// interpreter of a script, and a few variables. More makes lines shorter.
const headroom = 8 << 10

// Limit returns the bytes that a command line may take, once this process's
// environment and some headroom are taken off. Terminators and pointers count
// against it, so measure each argument, and the program's name, with [Cost].
func Limit() int {
	return max(System()-environment()-headroom, 0)
}
