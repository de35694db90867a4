package xargs

import (
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/getopt"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/size"
)

// options is in the order of the page of help. A new long name must not start
// with a prefix that is unique among GNU's, unless it is Whole.
func (c *config) options() []getopt.Option {
	return []getopt.Option{
		{Names: "null 0", Help: "items end with a NUL; quotes and backslashes are ordinary",
			Set: func(string) error { return c.setDelimiter(`\0`) }},
		{Names: "delimiter d", Value: "CHAR", Set: c.setDelimiter, Help: `the same with CHAR, which may be written as \n, \012 or \x0a`},
		{Names: "arg-file a", Value: "FILE", Set: getopt.Text(&c.file), Help: "read FILE, and leave standard input to the commands"},
		{Names: "E", Value: "WORD", Set: getopt.Text(&c.endWord), Help: "stop reading at the item WORD"},
		{Names: "eof e", Value: "WORD", Optional: true, Set: getopt.Text(&c.endWord), Help: "the same; with no WORD, read to the end"},
		{Names: "max-args n", Value: "N", Set: c.setItems, Help: "at most N items for each command"},
		{Names: "L", Value: "N", Set: c.setLines, Help: "at most N lines for each command"},
		{Names: "max-lines l", Value: "N", Optional: true, Implied: "1", Set: c.setLines, Help: "the same; N is 1 if left out"},
		{Names: "I", Value: "TEXT", Set: c.setPlaceholder, Help: "a command for each line, which takes the place of TEXT in each ARG"},
		{Names: "replace i", Value: "TEXT", Optional: true, Implied: "{}", Set: c.setPlaceholder, Help: "the same; TEXT is {} if left out"},
		{Names: "max-chars s", Value: "N", Set: c.setSize, Help: "at most N bytes in a command line (default 131072)"},
		{Names: "exit x", Set: getopt.On(&c.exact), Help: "fail if the items of -n do not fit in a command line"},
		{Names: "no-run-if-empty r", Set: getopt.On(&c.skipEmpty), Help: "run nothing if there are no items"},
		{Names: "verbose t", Set: getopt.On(&c.trace), Help: "print each command on standard error before it runs"},
		{Names: "max-procs P", Value: "N", Set: c.setProcs, Help: "run N at once, and do not adapt; 0 is as many as possible"},
		{Names: "process-slot-var", Value: "NAME", Set: shell.Into(&c.slotVar, shell.ParseVariable),
			Help: "set NAME to a number, from 0, that no other running command has"},
		{Names: "max-jobs", Value: "N", Help: "adapt, but never run more than N at once",
			Set: func(v string) (err error) { c.pool.Max, err = number(v, 1); return err }},
		{Names: "max-slowdown", Value: "FACTOR", Set: shell.Into(&c.pool.MaxSlowdown, shell.ParseSlowdown),
			Help: "make a server that commands use at most FACTOR times slower (default 2)"},
		{Names: "rate", Value: "N/UNIT", Whole: true, Set: c.pool.Rate.Set, Help: "start at most N commands in that time, such as 10/s or 600/min"},
		{Names: "memory-limit", Value: "SIZE", Set: shell.Into(&c.pool.MemoryLimit, size.Parse),
			Help: "keep the commands together within SIZE, such as 4G"},
		{Names: "bar", Set: getopt.On(&c.bar), Help: "show progress and the limit on standard error"},
		{Names: "record", Value: "FILE", Whole: true, Set: getopt.Text(&c.pool.Record),
			Help: "write each decision on the limit to FILE, for flyball explain"},
		{Names: "help h", Set: getopt.Final(&c.help), Help: "show this page"},
		{Names: "version", Set: getopt.Final(&c.version), Help: "show the version"},

		{Names: "open-tty o", Refusal: "Give the items with -a, which leaves standard input to the commands."},
		{Names: "interactive p", Refusal: "Put echo before the command to see what would run."},
		{Names: "show-limits", Refusal: "A command line takes up to 128 KiB, or what -s says."},
	}
}
