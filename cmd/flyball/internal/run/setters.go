package run

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strconv"
	"strings"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/inputs"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/cli"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/getopt"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/size"
)

func off(all ...*bool) func(string) error {
	return func(string) error {
		for _, v := range all {
			*v = false
		}
		return nil
	}
}

func (c *config) setHeader(s string) (err error) {
	if s == ":" {
		c.inputs.Header, c.headerLines = true, 1
		return nil
	}
	c.inputs.Header = false
	c.headerLines, err = shell.AtLeast(0)(s)
	if err != nil {
		return errors.New("want : or, with --pipe, a number of lines; a regular expression is not supported")
	}
	return nil
}

func (c *config) setRepeatedArgs(s string) (err error) {
	c.template.Repeat = true
	c.maxArgs, err = shell.AtLeast(0)(s)
	return err
}

func (c *config) setMaxLines(s string) error {
	n, err := shell.AtLeast(0)(s)
	c.lines, c.plainLines = max(1, n), true
	return err
}

func (c *config) fills(repeat, spread bool) func(string) error {
	return func(string) error {
		c.fill, c.spread, c.plainLines = true, spread, !repeat
		c.template.Repeat = c.template.Repeat || repeat
		return nil
	}
}

func (c *config) setBlock(s string) (err error) {
	s, negative := strings.CutPrefix(s, "-")
	c.block, err = size.Parse(s)
	if err == nil && c.block < 1 {
		return errors.New("it must be at least one byte")
	}
	if negative {
		c.block = -c.block
	}
	return err
}

func (c *config) setBorder(side *string) func(string) error {
	return func(s string) error {
		*side, c.bordered = s, true
		return nil
	}
}

func (c *config) renames(old string) func(string) error {
	return func(name string) error {
		if name == "" {
			return errors.New("it is empty")
		}
		c.template.Rename(old, name)
		return nil
	}
}

func (c *config) define(s string) error {
	name, code, ok := strings.Cut(s, " ")
	if !ok || strings.Contains(name, "(") {
		return errors.New("want a name with no (...), a space and a substitution")
	}
	return c.renames("{=" + code + "=}")(name)
}

func (c *config) setWorkdir(s string) error {
	if s == "..." {
		return errors.New(`... is not supported. Begin the command with cd "$(mktemp -d)"`)
	}
	c.workdir = s
	return nil
}

func (c *config) setNice(s string) error {
	if _, err := strconv.Atoi(s); err != nil {
		return errors.New("want a whole number")
	}
	if runtime.GOOS == "windows" {
		return errors.New("it is not supported on Windows. Use start /low flyball")
	}
	nice, err := exec.LookPath("nice")
	c.through = []string{nice, "-n", s}
	return err
}

func (c *config) setTag(s string) error {
	c.tagString, _ = inputs.Unescape(s) // any other backslash is text
	return nil
}

// followed is the version of GNU parallel that run is checked against.
const followed = 20221122

// version ends as parallel's first line does, since scripts look there for its date.
func version() string {
	return fmt.Sprintf("flyball %s, which takes the commands of GNU parallel %d", cli.Version(), followed)
}

func noCitation() string { return "flyball has no citation notice to silence." }

func cpuCount() string { return strconv.Itoa(runtime.NumCPU()) }

// answers makes an option that prints a line in place of a run.
func (c *config) answers(line func() string) func(string) error {
	return func(string) error {
		c.answer = line()
		return getopt.ErrStop
	}
}

func (c *config) needsVersion(s string) error {
	if least, err := strconv.Atoi(s); err != nil || least > followed {
		return fmt.Errorf("flyball follows GNU parallel %d, and %s is asked for", followed, s)
	}
	c.answer = strconv.Itoa(followed)
	return getopt.ErrStop
}
