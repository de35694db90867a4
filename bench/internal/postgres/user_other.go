//go:build !unix

package postgres

import "os/exec"

// Here pg_ctl gives up its privileges by itself.
func surrender(string) error { return nil }
func demote(*exec.Cmd)       {}
