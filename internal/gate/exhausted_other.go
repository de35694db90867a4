//go:build !windows

package gate

import "syscall"

var outOfDescriptors = []error{syscall.EMFILE, syscall.ENFILE}
