package run

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/output"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/template"
)

// prepare sets up one attempt: where it runs, reads and writes. Call tidy after it.
func (j *job) prepare(v *template.Values, c *proc.Command) (err error) {
	*v, err = j.values(j.task, v.Slot)
	if err != nil {
		return err
	}
	if j.slotVar != "" {
		c.Env = append(c.Env, j.slotVar+"="+strconv.Itoa(v.Slot-1))
	}
	if j.sheet == nil {
		tag, err := j.tagOf(j.task, *v)
		if err != nil {
			return err
		}
		j.out.Tag(tag)
	}
	if err := enter(v.Dir, c); err != nil {
		return err
	}
	if err := j.redirect(*v, c); err != nil {
		return err
	}
	if j.asFile || j.asFIFO {
		path, remove, err := j.block.stage(j.running, j.asFIFO)
		if err != nil {
			return err
		}
		j.untidy = append(j.untidy, remove)
		v.Input, c.Env = []string{path}, append(c.Env, blockVariable+"="+path)
	}
	return j.announce(*v, c.Stdout)
}

func (j *job) tidy() (err error) {
	for _, f := range slices.Backward(j.untidy) {
		err = errors.Join(err, f())
	}
	j.untidy = nil
	return err
}

// enter has c run in dir, unless that is empty.
func enter(dir string, c *proc.Command) (err error) {
	if dir == "" {
		return nil
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	c.Dir, err = absolute(dir)
	c.Env = append(c.Env, "PWD="+c.Dir)
	return err
}

// absolute is [filepath.Abs], but a .. after a link leads where the system takes it.
func absolute(dir string) (string, error) {
	if !strings.Contains(dir, "..") {
		return filepath.Abs(dir)
	}
	dir, err := filepath.EvalSymlinks(dir) // which leaves .. only at the start
	if err != nil || filepath.IsAbs(dir) {
		return dir, err
	}
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	return filepath.Join(here, dir), err
}

// announce prints the command for -v and -t. stdout is the job's own file, if it has one.
func (j *job) announce(v template.Values, stdout *os.File) error {
	if !j.verbose && !j.trace {
		return nil
	}
	line, err := j.script.Line(v)
	if err != nil {
		return err
	}
	if j.trace {
		j.bar.Around(func() { _, _ = os.Stderr.WriteString(line + "\n") }) // the job matters more
	}
	switch {
	case !j.verbose:
	case stdout != nil || j.ungroup:
		_, err = cmp.Or(stdout, os.Stdout).WriteString(line + "\n")
	default:
		_, err = io.WriteString(j.held.Writer(output.Stdout), line+"\n")
	}
	return err
}
