package run

import "github.com/flyball-go/flyball/cmd/flyball/internal/shell/template"

// A task is a job that has yet to run.
type task struct {
	seq      int
	input    []string
	stdin    []byte // a block of --pipe
	template *template.Template
}

func (t task) line(slot int) (string, error) {
	return t.template.Line(template.Job{Input: t.input, Seq: t.seq, Slot: slot})
}
