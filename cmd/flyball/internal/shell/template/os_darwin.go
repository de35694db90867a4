package template

import "golang.org/x/sys/unix"

// process returns the program that pid runs and its parent, as far as they can be read.
func process(pid int) (program string, parent int) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return "", 0
	}
	return unix.ByteSliceToString(info.Proc.P_comm[:]), int(info.Eproc.Ppid)
}
