package template

import (
	"errors"
	"strings"
)

// plain reports whether s means itself in shell code.
func plain(s string) bool {
	for i := range len(s) {
		if !plainByte(s[i]) {
			return false
		}
	}
	return s != ""
}

func plainByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("_-+./", c) >= 0
}

// quote returns the shell word that means s, as GNU parallel writes it, since a
// run resumes by the lines in either tool's log. That rules out syntax.Quote,
// which writes "it's" and leaves a,b bare. It also needs $'...' for a tab or a byte
// that is not UTF-8, and dash lacks that.
func quote(s string) string {
	if plain(s) {
		return s
	}
	return quoteAll(s)
}

// quoteAll uses no backslash, which in some encodings can be the end of a character.
func quoteAll(s string) string {
	if s == "" {
		return "''"
	}
	quoted := "'" + strings.ReplaceAll(s, "'", `'"'"'`) + "'"
	return strings.TrimSuffix(strings.TrimPrefix(quoted, "''"), "''")
}

// split returns the words of line if it holds nothing but words and quotes that
// expand nothing. The bytes in also count as plain.
func split(line, also string) (words []string, ok bool) {
	for {
		line = strings.TrimLeft(line, " \t")
		if line == "" {
			return words, len(words) > 0
		}
		var word strings.Builder
		for line != "" && line[0] != ' ' && line[0] != '\t' {
			c := line[0]
			line = line[1:]
			switch {
			case c == '\'' || c == '"':
				var text string
				text, line, ok = strings.Cut(line, string(c))
				if !ok || c == '"' && also != windowsPlain && strings.ContainsAny(text, "$`\\") {
					return nil, false
				}
				word.WriteString(text)
			case plainByte(c), c >= 0x80, strings.IndexByte(also, c) >= 0,
				c == '=' && word.Len() > 0 && len(words) > 0: // not an assignment, nor zsh's =program
				word.WriteByte(c)
			default:
				return nil, false
			}
		}
		words = append(words, word.String())
	}
}

const (
	unixPlain    = ":,@%"
	windowsPlain = unixPlain + `\{}[]#~=*?!$^()`
)

var errNoShell = errors.New("on Windows a command is one program and its arguments, with no pipe or redirection")

// withoutShell returns the words of a command where there is no shell to find them.
func withoutShell(command []string) ([]string, error) {
	if len(command) > 1 {
		for _, word := range command {
			if word != "" && strings.Trim(word, "|&;<>") == "" {
				return nil, errNoShell
			}
		}
		return command, nil
	}
	words, ok := split(command[0], windowsPlain)
	if !ok {
		return nil, errNoShell
	}
	return words, nil
}
