package xargs

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The control characters that C has letters for.
const controls, controlLetters = "\a\b\f\n\r\t\v", "abfnrtv"

// unescape reads the value of -d.
func unescape(s string) (b byte, ok bool) {
	switch {
	case len(s) == 1:
		return s[0], true
	case s == "" || s[0] != '\\':
		return 0, false
	case s[1] == '\\':
		return '\\', true
	case s == `\x`:
		return 0, true
	}
	if i := strings.IndexByte(controlLetters, s[1]); i >= 0 {
		return controls[i], true
	}
	digits, base := s[1:], 8
	if s[1] == 'x' {
		digits, base = s[2:], 16
	}
	n, err := strconv.ParseUint(digits, base, 8)
	return byte(n), err == nil
}

// traceLine writes args as -t shows them, quoted for a shell. Beyond ASCII,
// characters are shown as they are only if the locale is UTF-8.
func traceLine(args []string, isUTF8 bool) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = quote(arg, isUTF8)
	}
	return strings.Join(quoted, " ") + "\n"
}

func quote(s string, isUTF8 bool) string {
	const special = "!\"$&()*;<=>?[\\^`|"
	chars := characters(s, isUTF8)
	hidden := false
	for _, c := range chars {
		hidden = hidden || !c.printable
	}
	if !hidden && s != "" && !strings.ContainsAny(s, special) {
		if !strings.ContainsAny(s, " '") && s[0] != '#' && s[0] != '~' && s != "{" && s != "}" {
			return s
		}
		if strings.Contains(s, "'") && !strings.ContainsAny(s, "{}") && !strings.ContainsAny(s[1:], "#~") {
			return `"` + s + `"`
		}
	}
	return singleQuote(chars, strings.Contains(s, "'"))
}

// singleQuote puts chars in '...', and those that are not printable in $'...'.
func singleQuote(chars []character, hasQuote bool) string {
	out := []byte{'\''}
	// GNU opens such a string with a spare pair of quotes.
	escaping := hasQuote && chars[0].printable && !chars[len(chars)-1].printable
	for _, c := range chars {
		switch {
		case c.text == "'":
			out = append(out, `'\''`...)
		case c.printable && escaping:
			out = append(out, "''"+c.text...)
		case c.printable:
			out = append(out, c.text...)
		default:
			if !escaping {
				out = append(out, "'$'"...)
			}
			out = appendEscapes(out, c.text)
		}
		escaping = !c.printable
	}
	return string(append(out, '\''))
}

func appendEscapes(out []byte, s string) []byte {
	for _, b := range []byte(s) {
		if i := strings.IndexByte(controls, b); i >= 0 {
			out = append(out, '\\', controlLetters[i])
		} else {
			out = fmt.Appendf(out, `\%03o`, b)
		}
	}
	return out
}

type character struct {
	text      string
	printable bool
}

func characters(s string, isUTF8 bool) (chars []character) {
	for s != "" {
		r, n := utf8.DecodeRuneInString(s)
		printable := unicode.IsGraphic(r) || unicode.In(r, unicode.Cf, unicode.Co)
		if r >= utf8.RuneSelf && (n == 1 || !isUTF8) {
			printable = false
		}
		chars, s = append(chars, character{s[:n], printable}), s[n:]
	}
	return chars
}
