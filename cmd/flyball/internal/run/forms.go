package run

import (
	"errors"
	"strings"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/template"
)

// forms are the texts that a job's inputs are put into.
type forms struct {
	script                       *template.Template // the command
	tagLabel, dirLabel, outLabel *template.Label    // of --tagstring, --workdir and --results

	names []string // of the columns
	width int      // the values in the first input
}

func (p *plan) parseForms(flags template.Flags) (*forms, error) {
	f := &forms{names: flags.Names}
	var errs [4]error
	f.script, errs[0] = flags.Parse(p.command, p.shell)
	f.tagLabel, errs[1] = flags.Label(p.tagString)
	f.dirLabel, errs[2] = flags.Path(p.workdir)
	if p.inFolders() {
		f.outLabel, errs[3] = flags.Path(p.results)
	}
	return f, errors.Join(errs[:]...)
}

func (f *forms) needsTotal() bool {
	return f.script.NeedsTotal() || f.tagLabel.NeedsTotal() || f.dirLabel.NeedsTotal() || f.outLabel.NeedsTotal()
}

// values returns what t's forms are filled with when it runs in slot.
func (p *plan) values(t task, slot int) (v template.Values, err error) {
	v = template.Values{Input: t.input, Seq: t.seq, Slot: slot, Total: p.total, Slots: p.slots()}
	v.Dir, err = t.dirLabel.Text(v)
	if err == nil && v.Dir == "" && t.dirLabel != nil {
		err = errors.New("its --workdir is empty")
	}
	return v, err
}

// line returns t's command, as a dry run and parallel's log show it.
func (p *plan) line(t task, slot int) (string, error) {
	v, err := p.values(t, slot)
	if err != nil {
		return "", err
	}
	if p.asFile || p.asFIFO {
		v.Input = []string{"$" + blockVariable}
	}
	return t.script.Line(v)
}

// tagOf returns what t's lines begin with.
func (p *plan) tagOf(t task, v template.Values) (string, error) {
	switch {
	case t.tagLabel != nil:
		tag, err := t.tagLabel.Text(v)
		return tag + "\t", err
	case p.tag:
		return strings.Join(t.input, " ") + "\t", nil
	}
	return "", nil
}
