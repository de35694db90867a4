// Package inputs reads the inputs of jobs as GNU parallel does. An input is a
// list of strings: a value from each source, or the columns of a line.
package inputs

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// Flags say where inputs are and how they are written. The zero value reads lines.
type Flags struct {
	Files      []string
	Null       bool
	Delimiter  string // with its escapes undone
	Columns    *Separator
	CSV        bool
	Header     bool
	SkipEmpty  bool
	AllowEmpty bool

	// These are not among the flags of Register.
	ArgSep, FileSep string              // in place of ::: and ::::
	Link            bool                // pair all sources, and repeat the shorter ones
	SkipFirst       bool                // drop the first line of the first source
	EndWord         string              // a source ends at this line
	Continue        bool                // a line that ends in a blank goes on in the next
	Trim            func(string) string // nil trims the cells of a table, and nothing else
}

// Register adds the flags to fs.
func (f *Flags) Register(fs *pflag.FlagSet) {
	fs.StringArrayVarP(&f.Files, "arg-file", "a", nil, "read inputs from `FILE`, as :::: does")
	fs.BoolVarP(&f.Null, "null", "0", false, "inputs end with a NUL byte, and are taken as they are")
	fs.FuncP("delimiter", "d", "inputs end with `TEXT`, which may hold escapes such as \\t", func(s string) (err error) {
		if s == "" {
			return errors.New("it is empty")
		}
		f.Delimiter, err = Unescape(s)
		return err
	})
	fs.FuncP("colsep", "C", "split lines into {1}, {2}... at `SEP`: one character, which quotes protect, or a regular expression", func(s string) (err error) {
		f.Columns, err = parseSeparator(s)
		return err
	})
	fs.BoolVar(&f.CSV, "csv", false, "inputs are CSV, with commas unless --colsep is given")
	fs.Func("header", "with `:`, the first line names the columns, as in {name}", func(s string) error {
		f.Header = s == ":"
		if !f.Header {
			return errors.New("only --header : is supported")
		}
		return nil
	})
	fs.BoolVarP(&f.SkipEmpty, "no-run-if-empty", "r", false, "skip blank inputs, even after ::: or with -0")
	fs.BoolVar(&f.AllowEmpty, "allow-empty", false, "take a list's blank lines, and a table's empty or missing cells, as empty values")
}

// Split cuts a verb's arguments at the first :::, :::+, :::: or ::::+.
func Split(args []string) (command, sources []string) { return Flags{}.Split(args) }

// Split is the package's [Split], with f's separators.
func (f Flags) Split(args []string) (command, sources []string) {
	isSeparator := func(arg string) bool { return f.isArgSep(arg) || names(arg, cmp.Or(f.FileSep, "::::")) }
	if i := slices.IndexFunc(args, isSeparator); i >= 0 {
		return args[:i], args[i:]
	}
	return args, nil
}

func (f Flags) isArgSep(arg string) bool { return names(arg, cmp.Or(f.ArgSep, ":::")) }

func names(arg, separator string) bool { return arg == separator || arg == separator+"+" }

// FileNames returns the files that f and args name, and reports whether there is no other source.
func (f Flags) FileNames(args []string) (files []string, only bool) {
	sources := f.parseSources(args)
	for _, s := range sources {
		if s.args == nil {
			files = append(files, s.name)
		}
	}
	return files, len(files) == len(sources)
}

// ParseTrim reads the sides that --trim names.
func ParseTrim(sides string) (func(string) string, error) {
	switch sides {
	case "n":
		return func(s string) string { return s }, nil
	case "l":
		return func(s string) string { return strings.TrimLeft(s, whiteSpace) }, nil
	case "r":
		return func(s string) string { return strings.TrimRight(s, whiteSpace) }, nil
	case "lr", "rl":
		return trim, nil
	}
	return nil, errors.New("want l, r, lr or n")
}

var escape = regexp.MustCompile(`\\(?:[0-7]{1,3}|x[[:xdigit:]]{1,2}|.)`)

// Unescape undoes the escapes that printf knows. Any other is an error, and is left as it is.
func Unescape(s string) (text string, err error) {
	text = escape.ReplaceAllStringFunc(s, func(e string) string {
		if i := strings.IndexByte(`abfnrtv\`, e[1]); i >= 0 {
			return "\a\b\f\n\r\t\v\\"[i : i+1]
		}
		digits, base := e[1:], 8
		if e[1] == 'x' {
			digits, base = e[2:], 16
		}
		b, bad := strconv.ParseUint(digits, base, 8)
		if bad != nil {
			err = fmt.Errorf("%s is not a known escape", e)
			return e
		}
		return string([]byte{byte(b)})
	})
	return text, err
}
