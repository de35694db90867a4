package run

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/getopt"
)

// An option is a row of the table in table.go.
type option struct {
	getopt.Option
	own        bool   // GNU parallel lacks it
	difference string // from GNU parallel's, and why
}

type section struct {
	title   string
	options []option
}

// flag returns an option. The words of spec are its names, and then in capitals after
// an equals sign what help calls its value.
func flag(spec string, set func(string) error, help string) option {
	names, value, _ := strings.Cut(spec, "=")
	return option{Option: getopt.Option{Names: names, Value: value, Set: set, Help: help}}
}

// ignored returns an option that is accepted and does nothing, for the reason given.
func ignored(spec, why string) option {
	return flag(spec, func(string) error { return nil }, "").differs("It has no effect. " + why)
}

func refused(names, instead string) option {
	return option{Option: getopt.Option{Names: names, Refusal: instead}}
}

// borrow returns a function that makes an option of a flag that the queue's verbs have too.
func borrow(fs *pflag.FlagSet) func(names string) option {
	return func(names string) option {
		f := fs.Lookup(strings.Fields(names)[0])
		value, help := pflag.UnquoteUsage(f)
		if f.NoOptDefVal != "" {
			return flag(names, func(string) error { return f.Value.Set(f.NoOptDefVal) }, help)
		}
		return flag(names+"="+value, f.Value.Set, help)
	}
}

func (o option) differs(how string) option {
	o.difference = how
	return o
}

// ours marks o as flyball's own. It can't be shortened, so that it spoils no prefix of parallel's.
func (o option) ours() option {
	o.own, o.Whole = true, true
	return o
}

// optional lets o's value be left out. Parallel takes the next argument for it, if it looks like one.
func (o option) optional(implied string, takes func(next string) bool) option {
	o.Optional, o.Implied, o.Takes = true, implied, takes
	return o
}

func notFlag(next string) bool  { return !strings.HasPrefix(next, "-") }
func isNumber(next string) bool { return next != "" && strings.Trim(next, "0123456789") == "" }

// parser returns the sections as one table, and as help shows them.
func parser(sections []section) (table getopt.Table, help []getopt.Section) {
	table.Lax = true
	for _, s := range sections {
		first := len(table.Options)
		for _, o := range s.options {
			table.Options = append(table.Options, o.Option)
		}
		if s.title != "" {
			help = append(help, getopt.Section{Title: s.title, Options: table.Options[first:]})
		}
	}
	return table, help
}
