package xargs

import (
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/size"
)

// options is in the order of the page of help. A new long name must not start
// with a prefix that is unique among GNU's, unless it is whole.
var options = []option{
	{short: "0", long: "null", help: "items end with a NUL; quotes and backslashes are ordinary",
		set: func(c *config, _ string) error { return c.setDelimiter(`\0`) }},
	{short: "d", long: "delimiter", value: "CHAR", help: `the same with CHAR, which may be written as \n, \012 or \x0a`,
		set: (*config).setDelimiter},
	{short: "a", long: "arg-file", value: "FILE", help: "read FILE, and leave standard input to the commands",
		set: func(c *config, v string) error { c.file = v; return nil }},
	{short: "E", value: "WORD", help: "stop reading at the item WORD", set: (*config).setEndWord},
	{short: "e", long: "eof", value: "WORD", optional: true, help: "the same; with no WORD, read to the end",
		set: (*config).setEndWord},
	{short: "n", long: "max-args", value: "N", help: "at most N items for each command", set: (*config).setItems},
	{short: "L", value: "N", help: "at most N lines for each command", set: (*config).setLines},
	{short: "l", long: "max-lines", value: "N", optional: true, implied: "1", help: "the same; N is 1 if left out",
		set: (*config).setLines},
	{short: "I", value: "TEXT", help: "a command for each line, which takes the place of TEXT in each ARG",
		set: (*config).setPlaceholder},
	{short: "i", long: "replace", value: "TEXT", optional: true, implied: "{}", help: "the same; TEXT is {} if left out",
		set: (*config).setPlaceholder},
	{short: "s", long: "max-chars", value: "N", help: "at most N bytes in a command line (default 131072)",
		set: (*config).setSize},
	{short: "x", long: "exit", help: "fail if the items of -n do not fit in a command line",
		set: func(c *config, _ string) error { c.exact = true; return nil }},
	{short: "r", long: "no-run-if-empty", help: "run nothing if there are no items",
		set: func(c *config, _ string) error { c.skipEmpty = true; return nil }},
	{short: "t", long: "verbose", help: "print each command on standard error before it runs",
		set: func(c *config, _ string) error { c.trace = true; return nil }},
	{short: "P", long: "max-procs", value: "N", help: "run N at once, and do not adapt; 0 is as many as possible",
		set: (*config).setProcs},
	{long: "process-slot-var", value: "NAME", help: "set NAME to a number, from 0, that no other running command has",
		set: (*config).setSlotVar},
	{long: "max-jobs", value: "N", help: "adapt, but never run more than N at once",
		set: func(c *config, v string) (err error) { c.pool.Max, err = number(v, 1); return err }},
	{long: "max-slowdown", value: "FACTOR", help: "make a server that commands use at most FACTOR times slower (default 2)",
		set: func(c *config, v string) (err error) { c.pool.MaxSlowdown, err = shell.ParseSlowdown(v); return err }},
	{long: "memory-limit", value: "SIZE", help: "keep the commands together within SIZE, such as 4G",
		set: func(c *config, v string) (err error) { c.pool.MemoryLimit, err = size.Parse(v); return err }},
	{long: "bar", help: "show progress and the limit on standard error",
		set: func(c *config, _ string) error { c.bar = true; return nil }},
	{long: "record", value: "FILE", help: "write each decision on the limit to FILE, for flyball explain", whole: true,
		set: func(c *config, v string) error { c.pool.Record = v; return nil }},
	{short: "h", long: "help", help: "show this page",
		set: func(c *config, _ string) error { c.help = true; return nil }},
	{long: "version", help: "show the version",
		set: func(c *config, _ string) error { c.version = true; return nil }},

	{short: "o", long: "open-tty", help: "give commands the terminal as their input"},
	{short: "p", long: "interactive", help: "ask before each command"},
	{long: "show-limits", help: "print the limits of a command line"},
}
