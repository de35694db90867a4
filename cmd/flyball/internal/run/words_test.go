package run

import (
	"slices"
	"strings"
	"testing"
)

func TestSplitWords(t *testing.T) {
	for text, want := range map[string][]string{
		"-k\r\n\t-j 2 \\\n -v":           {"-k", "-j", "2", "-v"},
		`$HOME ~ {1,2} #{#} | * $(id)`:   {"$HOME", "~", "{1,2}", "#{#}", "|", "*", "$(id)"},
		`"{x} s/(.)/$1\t\"/" '' a\ 'b\'`: {`{x} s/(.)/$1\t"/`, "", `a b\`},
		`'a`:                             nil,
		`"a\`:                            nil,
		`a\`:                             nil,
	} {
		if got, err := splitWords(text); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
}

func FuzzSplitWords(f *testing.F) {
	f.Add(`a "b\" 'c" \`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = splitWords(text) // it must not panic
		quoted := "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
		if got, err := splitWords(quoted); err != nil || !slices.Equal(got, []string{text}) {
			t.Errorf("%q gave %q, %v", quoted, got, err)
		}
	})
}
