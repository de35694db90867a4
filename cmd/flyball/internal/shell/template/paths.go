package template

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

// An edit makes of a value what a replacement string stands for.
type edit func(string) string

func unchanged(v string) string { return v }

func (e edit) then(next edit) edit { return func(v string) string { return next(e(v)) } }

func upper(v string) string { return recased(v, strings.ToUpper) }
func lower(v string) string { return recased(v, strings.ToLower) }

// recased keeps the bytes that are not UTF-8, all of which change would make U+FFFD.
func recased(v string, change edit) string {
	var text strings.Builder
	for v != "" {
		r, n := utf8.DecodeRuneInString(v)
		if r == utf8.RuneError {
			text.WriteString(v[:n])
		} else {
			text.WriteString(change(v[:n]))
		}
		v = v[n:]
	}
	return text.String()
}

// separators part the elements of a path.
var separators = "/" + strings.Trim(string(os.PathSeparator), "/")

func baseName(path string) string {
	path = strings.TrimRight(path, separators)
	return path[strings.LastIndexAny(path, separators)+1:]
}

// dirName is as dirname has it: path.Dir would also clean what is left.
func dirName(path string) string {
	trimmed := strings.TrimRight(path, separators)
	i := strings.LastIndexAny(trimmed, separators)
	if i < 0 && (trimmed != "" || path == "") {
		return "."
	}
	return cmp.Or(strings.TrimRight(trimmed[:i+1], separators), path[:1])
}

// beforeName returns what comes before the separator that begins the base name, which may be nothing.
func beforeName(path string) string {
	return path[:max(0, strings.LastIndexAny(strings.TrimRight(path, separators), separators))]
}

// stem drops the last n extensions of a path that has as many.
func stem(n int) edit {
	return func(path string) string {
		// The dots that begin a name, as in .profile and .., begin no extension.
		name := strings.TrimLeft(path[strings.LastIndexAny(path, separators)+1:], ".")
		if strings.Count(name, ".") < n {
			return path
		}
		for range n {
			path = strings.TrimSuffix(path, filepath.Ext(path))
		}
		return path
	}
}

// extensions keeps what [stem] drops, less the first dot.
func extensions(n int) edit {
	return func(path string) string { return strings.TrimPrefix(path[len(stem(n)(path)):], ".") }
}
