//go:build unix

package postgres

import (
	"os"
	"os/exec"
	"syscall"
)

// PostgreSQL refuses to run as root.
const nobody = 65534

func surrender(dir string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(dir, nobody, nobody)
}

func demote(cmd *exec.Cmd) {
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
}
