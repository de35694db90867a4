package xargs

import (
	"fmt"
	"slices"
	"strings"
)

// An option has a short name, a long name, or both.
type option struct {
	short, long string
	value       string // what help calls its value, if it takes one
	optional    bool   // the value must then be attached, and is implied if it is not
	implied     string
	help        string
	whole       bool                                // the long name can't be shortened
	set         func(c *config, value string) error // nil if flyball lacks the option
}

// A getopt reads options by the rules of GNU's getopt_long, up to the first operand.
type getopt struct {
	config *config
	args   []string // yet to be read
}

func (g *getopt) read() error {
	for len(g.args) > 0 && len(g.args[0]) > 1 && g.args[0][0] == '-' && !g.config.help && !g.config.version {
		arg := g.shift()
		var err error
		switch {
		case arg == "--":
			return nil
		case arg[1] == '-':
			err = g.readLong(arg[2:])
		default:
			err = g.readBundle(arg[1:])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *getopt) shift() string {
	arg := g.args[0]
	g.args = g.args[1:]
	return arg
}

func (g *getopt) readLong(arg string) error {
	prefix, value, attached := strings.Cut(arg, "=")
	o, err := findLong(prefix)
	if err != nil {
		return err
	}
	return g.apply(o, "--"+o.long, value, attached)
}

// findLong returns the one option that starts with prefix. No name starts another.
func findLong(prefix string) (found option, err error) {
	var names []string
	for _, o := range options {
		if prefix != "" && strings.HasPrefix(o.long, prefix) && (!o.whole || prefix == o.long) {
			found, names = o, append(names, "--"+o.long)
		}
	}
	if len(names) == 0 {
		err = fmt.Errorf("unknown option --%s", prefix)
	} else if len(names) > 1 {
		err = fmt.Errorf("--%s could be any of %s", prefix, strings.Join(names, ", "))
	}
	return found, err
}

func (g *getopt) readBundle(bundle string) error {
	for at, letter := range bundle {
		name := "-" + string(letter)
		i := slices.IndexFunc(options, func(o option) bool { return o.short == name[1:] })
		if i < 0 {
			return fmt.Errorf("unknown option %s", name)
		}
		if rest := bundle[at+1:]; options[i].value != "" {
			return g.apply(options[i], name, rest, rest != "")
		}
		if err := g.apply(options[i], name, "", false); err != nil {
			return err
		}
	}
	return nil
}

func (g *getopt) apply(o option, name, value string, attached bool) error {
	switch {
	case o.set == nil:
		return fmt.Errorf("%s (%s) is an option of GNU xargs that flyball lacks", name, o.help)
	case attached && o.value == "":
		return fmt.Errorf("%s takes no value", name)
	case attached || o.value == "":
	case o.optional:
		value = o.implied
	case len(g.args) == 0:
		return fmt.Errorf("%s needs a value", name)
	default:
		value = g.shift()
	}
	if err := o.set(g.config, value); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// describe lays options out for a page of help.
func describe(options []option) string {
	var page strings.Builder
	for _, o := range options {
		if o.set == nil {
			continue
		}
		names := "    --" + o.long
		if o.long == "" {
			names = "-" + o.short
		} else if o.short != "" {
			names = "-" + o.short + ", --" + o.long
		}
		if o.optional {
			names += "[=" + o.value + "]"
		} else {
			names += " " + o.value
		}
		fmt.Fprintf(&page, "  %-28s %s\n", names, o.help)
	}
	return page.String()
}
