package template

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Values are what one job fills a template's holes with.
type Values struct {
	Input        []string
	Seq, Slot    int    // {#} and {%}
	Total, Slots int    // how many of each there are
	Dir          string // where the job runs, if not here
}

// Line returns j's command as shell code. An error means that j can't be run safely.
func (t *Template) Line(j Values) (string, error) {
	if slices.ContainsFunc(j.Input, func(v string) bool { return strings.IndexByte(v, 0) >= 0 }) {
		return "", errors.New("the input holds a NUL byte: use -0 for a list of NUL-ended names, and save UTF-16 with a byte-order mark")
	}
	if t.spans == nil {
		return strings.Join(j.Input, " "), nil
	}
	w := writer{job: j}
	for _, s := range t.spans {
		if !s.word || !t.repeat {
			w.span(s, j.Input)
			continue
		}
		for i := range j.Input {
			if i > 0 {
				w.code.WriteByte(' ')
			}
			w.span(s, j.Input[i:i+1])
		}
	}
	if w.err != nil {
		return "", w.err
	}
	return w.variables.String() + w.code.String(), nil
}

// A writer builds one command line.
type writer struct {
	job       Values
	code      strings.Builder
	variables strings.Builder // assignments that go before the code
	count     int             // of variables
	err       error
}

func (w *writer) span(s span, input []string) {
	for _, p := range s.parts {
		w.code.WriteString(p.text)
		if p.hole != nil {
			values, err := p.hole.values(w.job, input)
			w.err = cmp.Or(w.err, err)
			w.code.WriteString(w.fill(p.hole, values))
		}
	}
}

// fill returns the code that brings values through every shell that reads h.
func (w *writer) fill(h *hole, values []string) string {
	if h.hazard != nil {
		if i := slices.IndexFunc(values, h.hazard.value.MatchString); i >= 0 {
			w.err = fmt.Errorf("%q can't be passed as %s: %s", values[i], h.name, h.hazard.why)
		}
	}
	glue := h.glue
	for depth, c := range slices.Backward(h.contexts) {
		if len(values) > 1 && !c.list && glue == "" {
			values = []string{strings.Join(values, " ")}
		}
		for i, v := range values {
			values[i] = w.protect(h, depth, v)
		}
		if glue != "" {
			values, glue = []string{strings.Join(values, glue)}, ""
		}
	}
	return strings.Join(values, " ")
}

// protect returns the code that means v, and nothing more, where h stands for
// the shell at that depth.
func (w *writer) protect(h *hole, depth int, v string) string {
	switch c := h.contexts[depth]; {
	case c.numeric && !number.MatchString(v):
		w.err = fmt.Errorf("the shell would evaluate %s as an expression, and %q is not a number", h.name, v)
		return ""
	case c.echoed && depth < len(h.contexts)-1 && strings.Contains(v, `\`):
		w.err = fmt.Errorf("echo may change the backslashes of %s on their way to a second shell: use sh -c, or a here-document", h.name)
		return ""
	case c.numeric, !c.always && (plain(v) || depth > 0 && harmless(c, v)):
		return v
	case c.indirect && (c.close == `"` || c.document):
		return w.expansion(h, depth, v)
	case c.indirect:
		return c.close + `"` + w.expansion(h, depth, v) + `"` + c.reopen
	case c.always:
		return quoteAll(v)
	case c.reopen == "'":
		return strings.ReplaceAll(v, "'", `'"'"'`)
	default:
		return c.close + quote(v) + c.reopen
	}
}

// harmless reports whether v needs no quotes of its own for an inner shell. It then
// gets none, so that the line stays as job logs hold it, and so that user@host
// survives in ssh $options {} uptime, where it looks like part of the script.
func harmless(c context, v string) bool {
	return address.MatchString(v) || c.close == `"` && !c.indirect && inert.MatchString(v)
}

var (
	address = regexp.MustCompile(`^[\pL\d_./][\pL\d_./@:+-]*$`)
	inert   = regexp.MustCompile(`^[\pL\d_./][\pL\d_./@:+ ',=()&-]*$`) // in double quotes
)

// expansion returns an expansion that yields v and holds none of its special characters.
func (w *writer) expansion(h *hole, depth int, v string) string {
	if depth == 0 {
		w.count++
		name := "flyball_" + strconv.Itoa(w.count)
		w.variables.WriteString(name + "=" + quote(v) + "; ")
		return "${" + name + "}"
	}
	// Our variables don't reach an inner shell, which may be on another machine.
	if strings.HasSuffix(v, "\n") {
		w.err = fmt.Errorf("%q ends in a line break, which a second shell would drop where %s stands", v, h.name)
	}
	var format strings.Builder
	for _, c := range []byte(v) {
		if plainByte(c) && c != '-' {
			format.WriteByte(c)
		} else {
			fmt.Fprintf(&format, `\%03o`, c)
		}
	}
	return "$(printf '" + format.String() + "')"
}
