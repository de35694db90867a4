package template

import "regexp"

var stray = regexp.MustCompile(`(?:^|[^$])(\{\pL[\pL\d_-]*[./]*\})`)

// Stray returns some text of t that looks like the name of a column, or "".
func (t *Template) Stray() string {
	for _, s := range t.spans {
		for _, p := range s.parts {
			if m := stray.FindStringSubmatch(p.text); m != nil {
				return m[1]
			}
		}
	}
	return ""
}
