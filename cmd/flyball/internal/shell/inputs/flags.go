// Package inputs reads the inputs of jobs as GNU parallel does. An input is a
// list of strings: a value from each source, or the columns of a line.
package inputs

import (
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
}

// Register adds the flags to fs.
func (f *Flags) Register(fs *pflag.FlagSet) {
	fs.StringArrayVarP(&f.Files, "arg-file", "a", nil, "read inputs from `FILE`, as :::: does")
	fs.BoolVarP(&f.Null, "null", "0", false, "inputs end with a NUL byte, and are taken as they are")
	fs.FuncP("delimiter", "d", "inputs end with `TEXT`, which may hold escapes such as \\t", func(s string) (err error) {
		f.Delimiter, err = unescape(s)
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
func Split(args []string) (command, sources []string) {
	if i := slices.IndexFunc(args, isSeparator); i >= 0 {
		return args[:i], args[i:]
	}
	return args, nil
}

func isSeparator(arg string) bool {
	arg = strings.TrimSuffix(arg, "+")
	return arg == ":::" || arg == "::::"
}

var escape = regexp.MustCompile(`\\(?:[0-7]{1,3}|x[[:xdigit:]]{1,2}|.)`)

// unescape undoes the escapes that printf knows.
func unescape(s string) (text string, err error) {
	if s == "" {
		return "", errors.New("it is empty")
	}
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
		}
		return string([]byte{byte(b)})
	})
	return text, err
}
