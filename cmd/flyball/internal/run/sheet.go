package run

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/joblog"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/output"
)

// A sheet is the table of --results. A job's output is held aside, and its row is
// printed in its place, so rows come in the order that output would.
type sheet struct {
	format
	file   *os.File
	holder *output.Printer // prints nothing
	begun  bool            // the header has been seen to
	width  int             // the columns for inputs
}

// A format writes rows. Their cells are streamed, since a job's output may be of any size.
type format interface {
	header(w *bufio.Writer, names []string)
	row(w *bufio.Writer, r outcome) error
}

// An outcome is what a row says of a job.
type outcome struct {
	facts          []string // for factNames
	input          []string
	width          int
	stdout, stderr cell
}

// A cell writes its text.
type cell func(io.Writer) error

func textCell(s string) cell {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

// The columns before the inputs, and after them.
var (
	factNames   = []string{"Seq", "Host", "Starttime", "JobRuntime", "Send", "Receive", "Exitval", "Signal", "Command"}
	streamNames = []string{"Stdout", "Stderr"}
)

// formatOf returns nil unless name is that of a table.
func formatOf(name string) format {
	return map[string]format{".csv": separated(','), ".tsv": separated('\t'), ".json": jsonLines{}}[strings.ToLower(filepath.Ext(name))]
}

// checkSheet refuses a table that is also a source, which it would wipe out unread.
func (c *config) checkSheet(sources []string) error {
	table, err := os.Stat(c.results)
	if err != nil || !table.Mode().IsRegular() {
		return nil //nolint:nilerr // there is nothing to lose
	}
	files, _ := c.inputs.FileNames(sources)
	stdin, _ := os.Stdin.Stat() // what can't be seen is not the same file
	if os.SameFile(table, stdin) || slices.ContainsFunc(files, func(name string) bool {
		info, _ := os.Stat(name)
		return os.SameFile(table, info)
	}) {
		return fmt.Errorf("--results: %s holds the inputs, which the table would overwrite", c.results)
	}
	return nil
}

// openSheet adds to the table if keep is set. The name -.csv and its like mean standard output.
func openSheet(name string, keep bool, failed func(error)) (*sheet, error) {
	s := &sheet{format: formatOf(name), file: os.Stdout}
	if name != "-"+filepath.Ext(name) {
		mode := os.O_WRONLY | os.O_CREATE | os.O_APPEND
		if !keep {
			mode |= os.O_TRUNC
		}
		var err error
		s.file, err = os.OpenFile(name, mode, 0o666)
		if err != nil {
			return nil, fmt.Errorf("--results: %w", err)
		}
	}
	s.holder = output.New(output.Config{Failed: failed})
	return s, nil
}

func (s *sheet) close() error {
	s.holder.Close()
	if s.file == os.Stdout {
		return nil
	}
	return s.file.Close()
}

// begin writes the header that the first task calls for, unless an earlier run has.
func (s *sheet) begin(t task) error {
	if s.begun {
		return nil
	}
	s.begun, s.width = true, max(len(t.input), len(t.names))
	if info, err := s.file.Stat(); err == nil && info.Size() > 0 && s.file != os.Stdout {
		return s.adoptWidth()
	}
	names := slices.Clone(factNames)
	for i := range s.width {
		names = append(names, t.columnName(i, "V"))
	}
	w := bufio.NewWriter(s.file)
	s.header(w, append(names, streamNames...))
	return w.Flush()
}

// adoptWidth keeps to the columns of the header that an earlier run wrote.
func (s *sheet) adoptWidth() error {
	separator, ok := s.format.(separated)
	if !ok {
		return nil
	}
	f, err := os.Open(s.file.Name())
	if err != nil {
		return fmt.Errorf("--results: %w", err)
	}
	defer f.Close()
	r := csv.NewReader(f)
	r.Comma, r.LazyQuotes = rune(separator), true
	names, err := r.Read()
	s.width = len(names) - len(factNames) - len(streamNames)
	if err != nil || s.width < 0 {
		return fmt.Errorf("--results: %s does not begin with the header of such a table, so no rows can be added to it", f.Name())
	}
	return nil
}

// write moves the output that is held for a job into its row.
func (s *sheet) write(to io.Writer, e joblog.Entry, input []string, held *output.Job) error {
	w := bufio.NewWriter(to)
	err := s.row(w, outcome{
		facts: []string{
			fmt.Sprint(e.Seq), ":", fmt.Sprintf("%.3f", float64(e.Began.UnixMilli())/1e3), fmt.Sprintf("%.3f", e.Took.Seconds()),
			fmt.Sprint(e.Sent), fmt.Sprint(e.Received), fmt.Sprint(e.Code), fmt.Sprint(e.Signal), e.Command,
		},
		input: input, width: s.width,
		stdout: func(w io.Writer) error { return held.Take(output.Stdout, w) },
		stderr: func(w io.Writer) error { return held.Take(output.Stderr, w) },
	})
	return cmp.Or(err, w.Flush())
}
