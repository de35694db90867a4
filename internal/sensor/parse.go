package sensor

import (
	"io/fs"
	"strconv"
	"strings"
)

// maxNumber is above any real amount, and low enough that sums of a few
// readings can't overflow. Cgroup v1 spells "no limit" as a number beyond it.
const maxNumber = 1 << 60

// text returns the contents of a file, or nothing if it can't be read.
func text(fsys fs.FS, name string) string {
	b, err := fs.ReadFile(fsys, name)
	if err != nil {
		return ""
	}
	return string(b)
}

// number parses an amount. It refuses each way of saying that there is no
// limit ("max", -1, nearly 2⁶³) along with garbage.
func number(s string) (int64, bool) {
	n, err := strconv.ParseInt(strings.TrimSpace(s), 10, 64)
	if err != nil || n < 0 || n > maxNumber {
		return 0, false
	}
	return n, true
}

// bound parses a limit, which is unlimited unless it is a number.
func bound(s string) int64 {
	if n, ok := number(s); ok {
		return n
	}
	return unlimited
}

// field returns the word after key, in a table with one key a line.
func field(table, key string) string {
	for line := range strings.Lines(table) {
		if !strings.HasPrefix(line, key) {
			continue
		}
		if words := strings.Fields(line); len(words) > 1 && words[0] == key {
			return words[1]
		}
	}
	return ""
}

// sum adds up those of the keys that the table has, and reports whether it has any.
func sum(table string, keys ...string) (total int64, found bool) {
	for _, key := range keys {
		n, ok := number(field(table, key))
		total, found = total+n, found || ok
	}
	return total, found
}
