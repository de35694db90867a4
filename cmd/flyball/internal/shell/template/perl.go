package template

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// parsePerl returns the edit that the code of {= =} makes, if it is only
// substitutions and changes of case, parted by semicolons.
func parsePerl(code string) (edit, error) {
	var (
		recase = regexp.MustCompile(`^\$_\s*=\s*(uc|lc)\b\s*(?:\(\s*(?:\$_)?\s*\)|\$_)?`)
		begin  = regexp.MustCompile(`^(?:\$_\s*=~\s*)?s[^\w\s\\'\x80-\x{10ffff}]`)
	)
	all := edit(unchanged)
	for {
		code = strings.TrimLeft(code, blanks+";")
		var next edit
		if code == "" {
			return all, nil
		} else if m := recase.FindStringSubmatch(code); m != nil {
			next, code = map[string]edit{"uc": upper, "lc": lower}[m[1]], code[len(m[0]):]
		} else if start := begin.FindString(code); start != "" {
			var err error
			next, code, err = parseSubstitution(code[len(start)-1:])
			if err != nil {
				return nil, err
			}
		}
		if rest := strings.TrimLeft(code, blanks); next == nil || rest != "" && rest[0] != ';' {
			return nil, fmt.Errorf("%.30q is not a substitution", rest)
		}
		all = all.then(next)
	}
}

// parseSubstitution reads /old/new/flags, with any delimiter, and returns the code after it.
func parseSubstitution(code string) (e edit, rest string, err error) {
	pattern, rest, ok := delimited(code)
	if ok && closers[code[0]] == 0 {
		rest = code[:1] + rest // the middle delimiter serves twice
	}
	with, rest, closed := delimited(strings.TrimLeft(rest, blanks))
	if !ok || !closed {
		return nil, "", errors.New("the substitution is not closed")
	}
	flags := rest[:len(rest)-len(strings.TrimLeft(rest, "gims"))]
	if modes := strings.ReplaceAll(flags, "g", ""); modes != "" {
		pattern = "(?" + modes + ")" + pattern
	}
	if variable := regexp.MustCompile(`(?:^|[^\\])([$@][\w{]\w*)`).FindStringSubmatch(pattern); variable != nil {
		return nil, "", fmt.Errorf("%s is a variable", variable[1])
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, "", err
	}
	with, err = replacement(with)
	return substitute(re, with, strings.Contains(flags, "g")), rest[len(flags):], err
}

var closers = map[byte]byte{'(': ')', '[': ']', '{': '}', '<': '>'}

// delimited returns what lies between the first byte of code and its match, and what follows.
func delimited(code string) (inside, rest string, ok bool) {
	depth := 1
	for i := 1; i < len(code); i++ {
		switch c, open := code[i], code[0]; {
		case c == '\\':
			i++
		case c == open && closers[open] != 0:
			depth++
		case c == open || c == closers[open]:
			depth--
		}
		if depth == 0 {
			return code[1:i], code[i+1:], true
		}
	}
	return "", "", false
}

// replacement turns Perl's new text into a template for [regexp.Regexp.Expand].
func replacement(perl string) (with string, err error) {
	special := regexp.MustCompile(`(?s)\\.|\$\{\d+\}|\$\d+|\$.?|@[\w{$]`)
	with = special.ReplaceAllStringFunc(perl, func(s string) string {
		switch group := strings.Trim(s[1:], "{}"); {
		case s == "$&":
			return "${0}"
		case s[0] != '@' && group != "" && strings.Trim(group, "0123456789") == "" && group[0] != '0':
			return "${" + group + "}"
		case s == `\t`:
			return "\t"
		case s == `\n`:
			return "\n"
		case s[0] == '\\' && !regexp.MustCompile(`[[:alnum:]]`).MatchString(s):
			return strings.ReplaceAll(s[1:], "$", "$$")
		}
		err = fmt.Errorf("%s has a meaning of its own there", s)
		return ""
	})
	return with, err
}

// substitute replaces the first match of re, or all of them.
func substitute(re *regexp.Regexp, with string, all bool) edit {
	if all {
		return func(v string) string { return re.ReplaceAllString(v, with) }
	}
	return func(v string) string {
		m := re.FindStringSubmatchIndex(v)
		if m == nil {
			return v
		}
		return v[:m[0]] + string(re.ExpandString(nil, with, v, m)) + v[m[1]:]
	}
}
