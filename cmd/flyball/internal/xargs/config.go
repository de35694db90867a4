package xargs

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/argmax"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/getopt"
)

// A grouping says what ends a command line, short of its being full.
type grouping string

const (
	bySize   grouping = ""
	byItems  grouping = "-n"
	byLines  grouping = "-L"
	byInsert grouping = "-I"
)

type config struct {
	command []string
	warn    func(format string, a ...any)

	file      string // "-" is standard input
	delimited bool
	delimiter byte
	endWord   string

	grouping    grouping
	count       int // of items or lines in a group
	placeholder string
	size        int // of a command line, with a terminator for each argument
	exact       bool
	skipEmpty   bool

	pool          proc.Config
	slotVar       string
	trace, bar    bool
	help, version bool
}

func parse(args []string, warn func(string, ...any)) (*config, error) {
	c := &config{warn: warn, file: "-", size: min(128<<10, largestSize())}
	var err error
	c.command, err = getopt.Table{Options: c.options()}.Parse(args)
	if err != nil {
		return nil, err
	}
	if len(c.command) == 0 {
		c.command = []string{"echo"}
	}
	if err := c.pool.Check("-P"); err != nil {
		return nil, err
	}
	if c.delimited && c.endWord != "" {
		warn("warning: -E is ignored beside -0 or -d")
	}
	c.exact = c.grouping == byLines || c.exact
	return c, nil
}

// largestSize is the most that -s may be, by GNU's reckoning.
func largestSize() int {
	n := argmax.System() - 2048
	for _, v := range os.Environ() {
		n -= len(v) + 1
	}
	return max(n, 1)
}

// number reads a decimal as C does: after any white space, and clamped if it is huge.
func number(s string, least int) (int, error) {
	n, err := strconv.Atoi(strings.TrimLeft(s, whiteSpace))
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf("%q is not a whole number", s)
	}
	if n < least {
		return 0, fmt.Errorf("%s is less than %d", s, least)
	}
	return n, nil
}

// group makes the last of -n, -L and -I the one that counts.
func (c *config) group(g grouping, count int) {
	if c.grouping != bySize && c.grouping != g {
		c.warn("warning: %s takes the place of the earlier %s", g, c.grouping)
	}
	c.grouping, c.count = g, count
}

func (c *config) setItems(v string) error {
	n, err := number(v, 1)
	if err == nil && (n > 1 || c.grouping != byInsert) { // -I already means one item
		c.group(byItems, n)
	}
	return err
}

func (c *config) setLines(v string) error {
	n, err := number(v, 1)
	if err == nil {
		c.group(byLines, n)
	}
	return err
}

func (c *config) setPlaceholder(v string) error {
	if v == "" {
		return errors.New("the text to replace is empty")
	}
	c.group(byInsert, 1)
	c.placeholder = v
	return nil
}

func (c *config) setSize(v string) error {
	n, err := number(v, math.MinInt)
	if err != nil {
		return err
	}
	c.size = min(max(n, 1), largestSize())
	if c.size != n {
		c.warn("warning: -s %s is out of range, so using %d", v, c.size)
	}
	return nil
}

func (c *config) setProcs(v string) error {
	n, err := number(v, 0)
	if n > math.MaxInt32 {
		return fmt.Errorf("%s is more than %d", v, math.MaxInt32)
	}
	c.pool.Fixed = n
	if n == 0 || n > proc.MostJobs {
		c.pool.Fixed = proc.MostJobs
	}
	return err
}

func (c *config) setDelimiter(v string) error {
	b, ok := unescape(v)
	if !ok {
		return fmt.Errorf(`%q is not one byte, or an escape such as \n, \012 or \x0a`, v)
	}
	c.delimited, c.delimiter = true, b
	return nil
}
