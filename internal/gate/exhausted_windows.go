package gate

import "syscall"

var outOfDescriptors = []error{
	syscall.Errno(4),     // ERROR_TOO_MANY_OPEN_FILES
	syscall.Errno(10024), // WSAEMFILE
	syscall.EMFILE, syscall.ENFILE,
}
