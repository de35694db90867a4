package template

import (
	"bytes"
	"fmt"
	"os"
)

// process returns the program that pid runs and its parent, as far as they can be read.
func process(pid int) (program string, parent int) {
	program, _ = os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	var state string
	_, _ = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent)
	return program, parent
}
