package queue

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flyball-go/flyball/cmd/flyball/internal/queue/store"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/template"
)

var errInputRuns = errors.New("the command must begin with a program, and let no input choose another: a queue's inputs are never run as commands")

// firstColumn finds a column's name where the program should be.
var firstColumn = regexp.MustCompile(`^\s*\{([^\s{}]+)\}(\s|$)`)

// checkCommand refuses what it can before there is a job. Only a job can say what
// its columns are called, so the command is checked again for each header.
func (w *worker) checkCommand() error {
	flags := w.template
	flags.NoAppend = strings.Contains(strings.Join(w.command, " "), "{") // it may name a column
	if first := firstColumn.FindStringSubmatch(w.command[0]); first != nil {
		flags.Names = first[1:2]
	}
	_, err := w.parse(flags)
	return err
}

func (w *worker) parse(flags template.Flags) (*template.Template, error) {
	t, err := flags.Parse(w.command, w.shell)
	if err == nil && t.InputChoosesProgram() {
		return nil, errInputRuns
	}
	return t, err
}

// parsed is the command, for the columns that the latest job named.
type parsed struct {
	names    []string
	template *template.Template
}

func (w *worker) templateFor(names []string) (*template.Template, error) {
	if p := w.parsed.Load(); p != nil && slices.Equal(p.names, names) {
		return p.template, nil
	}
	flags := w.template
	flags.Names = names
	t, err := w.parse(flags)
	if err == nil && len(names) > 0 {
		err = t.CheckNames(names)
	}
	if err == nil {
		w.parsed.Store(&parsed{names, t})
	}
	return t, err
}

// checkRow keeps work/{dir} from staying as it is for want of a header, and from
// becoming work/ in a short row.
func checkRow(job store.Job, t *template.Template) error {
	if err := t.CheckNames(job.Names); err != nil {
		return err
	}
	for _, column := range t.Columns() {
		i := column - 1
		if column < 0 {
			i = len(job.Input) + column
		}
		if column == 0 || 0 <= i && i < len(job.Input) && strings.TrimSpace(job.Input[i]) != "" {
			continue
		}
		name := fmt.Sprint(column)
		if 0 <= i && i < len(job.Names) && job.Names[i] != "" {
			name = job.Names[i]
		}
		return fmt.Errorf("the command uses {%s}, which is empty or missing in this row: fill it in, or submit with --allow-empty", name)
	}
	return nil
}
