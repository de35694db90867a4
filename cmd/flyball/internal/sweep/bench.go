package sweep

import (
	"fmt"
	"runtime"
	"strings"
)

// bench is Go's benchmark format, with a line for each run. The command is only in a
// comment, since benchstat would not compare files whose configuration differs.
func (r *report) bench() string {
	var out strings.Builder
	fmt.Fprintf(&out, "goos: %s\ngoarch: %s\n# %s\n", runtime.GOOS, runtime.GOARCH, commandLine(r.Command))
	for _, c := range r.Curves {
		for _, p := range c.all() {
			if p.Score == nil {
				continue
			}
			name := "BenchmarkSweep/n=" + p.name()
			if c.Procs > 0 {
				name += fmt.Sprint("-", c.Procs)
			}
			for _, run := range p.Runs {
				fmt.Fprintf(&out, "%s\t1\t%.0f ns/op\t%.0f cpu-ns/op\t%d peak-bytes\n", name, run.Seconds*1e9, run.CPU*1e9, run.Memory)
			}
		}
	}
	for line := range strings.Lines(r.Verdict + "\n" + strings.Join(r.Notes, "\n")) {
		fmt.Fprintln(&out, "#", strings.TrimSuffix(line, "\n"))
	}
	return out.String()
}
