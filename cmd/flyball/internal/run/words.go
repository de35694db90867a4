package run

import (
	"errors"
	"strings"
)

// splitWords parts text at blanks, and follows quotes and backslashes as a shell
// does. Nothing is expanded, since $1, {1,2} and # mean other things in an option.
func splitWords(text string) (words []string, err error) {
	var (
		word  []byte
		begun bool // the word, which may be empty
		quote byte // that is open
	)
	text += " "
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case quote == 0 && strings.IndexByte(" \t\r\n", c) >= 0:
			if begun {
				words = append(words, string(word))
			}
			word, begun = nil, false
			continue
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case c == '\\' && (quote == 0 || quote == '"' && strings.IndexByte("\"\\$`", text[i+1]) >= 0):
			i++
			if text[i] == '\n' {
				continue
			}
			word = append(word, text[i])
		default:
			word = append(word, c)
		}
		begun = true
	}
	if begun {
		return nil, errors.New("it has a quote that is not closed, or ends in a backslash")
	}
	return words, nil
}
