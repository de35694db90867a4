// Package getopt reads options as GNU's tools do, from a table that also gives the
// page of help and the completions. Package pflag has neither prefixes of long
// options nor optional values.
package getopt

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// An Option is a row of a Table.
type Option struct {
	Names string // parted by spaces, with no dashes; help shows the first long one and the first letter
	Value string // what help calls its value, if it takes one
	Help  string // empty leaves it out of help and completions
	Whole bool   // its name can't be shortened
	Set   func(value string) error

	// An optional value is attached, or is a next argument that Takes accepts, or else is Implied.
	Optional bool
	Takes    func(next string) bool
	Implied  string

	Refusal string // if set, the option is not supported, and this says what to use
}

// ErrStop is returned by an option's Set to leave the remaining arguments unread.
var ErrStop = errors.New("no more options are read")

// A Table is the options of a command.
type Table struct {
	Options []Option
	Lax     bool // case and hyphens don't count in a long name, and a letter may follow two dashes
}

// Parse sets the options that args begins with, and returns the rest.
func (t Table) Parse(args []string) (operands []string, err error) {
	p := parser{t, args}
	for err == nil && len(p.args) > 0 && len(p.args[0]) > 1 && p.args[0][0] == '-' {
		switch arg := p.shift(); {
		case arg == "--":
			return p.args, nil
		case arg[1] == '-':
			err = p.readLong(arg[2:])
		default:
			err = p.readBundle(arg[1:])
		}
	}
	if errors.Is(err, ErrStop) {
		return nil, nil
	}
	return p.args, err
}

// Long returns the option that has that long name, or the only one whose name it begins.
func (t Table) Long(prefix string) (found Option, err error) {
	wanted := t.fold(prefix)
	var candidates []string
	for _, o := range t.Options {
		begins := false
		for name := range strings.FieldsSeq(o.Names) {
			if t.fold(name) == wanted && (len(name) > 1 || t.Lax) {
				return o, nil
			}
			begins = begins || len(name) > 1 && wanted != "" && strings.HasPrefix(t.fold(name), wanted)
		}
		if begins && !o.Whole {
			found, candidates = o, append(candidates, "--"+o.long())
		}
	}
	if len(candidates) == 0 {
		err = fmt.Errorf("unknown option --%s", prefix)
	} else if len(candidates) > 1 {
		err = fmt.Errorf("--%s could be any of %s", prefix, strings.Join(candidates, ", "))
	}
	return found, err
}

func (t Table) fold(name string) string {
	if !t.Lax || len(name) == 1 {
		return name
	}
	return strings.ToLower(strings.ReplaceAll(name, "-", ""))
}

// Short returns the option that has that letter.
func (t Table) Short(letter string) (Option, error) {
	for _, o := range t.Options {
		if slices.Contains(strings.Fields(o.Names), letter) {
			return o, nil
		}
	}
	return Option{}, fmt.Errorf("unknown option -%s", letter)
}

type parser struct {
	Table
	args []string // yet to be read
}

func (p *parser) shift() string {
	arg := p.args[0]
	p.args = p.args[1:]
	return arg
}

func (p *parser) readLong(arg string) error {
	name, value, attached := strings.Cut(arg, "=")
	o, err := p.Long(name)
	if err != nil {
		return err
	}
	if !slices.Contains(strings.Fields(o.Names), name) {
		name = o.long()
	}
	return p.apply(o, "--"+name, value, attached)
}

func (p *parser) readBundle(bundle string) error {
	for at, letter := range bundle {
		o, err := p.Short(string(letter))
		if err != nil {
			return err
		}
		name := "-" + string(letter)
		if rest := bundle[at+1:]; o.Value != "" {
			return p.apply(o, name, rest, rest != "")
		}
		if err := p.apply(o, name, "", false); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) apply(o Option, name, value string, attached bool) error {
	switch {
	case o.Refusal != "":
		return fmt.Errorf("%s is not supported. %s", name, o.Refusal)
	case attached && o.Value == "":
		return fmt.Errorf("%s takes no value", name)
	case attached || o.Value == "":
	case o.Optional && (o.Takes == nil || len(p.args) == 0 || !o.Takes(p.args[0])):
		value = o.Implied
	case len(p.args) == 0:
		return fmt.Errorf("%s needs a value", name)
	default:
		value = p.shift()
	}
	if err := o.Set(value); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// On returns the Set of an option that turns v on.
func On(v *bool) func(string) error {
	return func(string) error {
		*v = true
		return nil
	}
}

// Text returns the Set of an option whose value is kept as it is.
func Text(v *string) func(string) error {
	return func(s string) error {
		*v = s
		return nil
	}
}

// Final is [On] for an option after which no other is read, such as --help.
func Final(v *bool) func(string) error {
	return func(string) error {
		*v = true
		return ErrStop
	}
}
