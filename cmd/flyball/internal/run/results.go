package run

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/flyball-go/flyball/cmd/flyball/internal/proc"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/output"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/template"
)

// kept names the files that hold one job's output, with --results or --files.
type kept struct {
	stdout, stderr string
	seq            string // is written last, and so marks the job as ended
}

// redirect gives c the files that its output is kept in, if any.
func (j *job) redirect(v template.Values, c *proc.Command) (err error) {
	var files kept
	switch {
	case j.outLabel != nil:
		files, err = j.resultFiles(v)
		if err == nil {
			err = files.reset()
		}
		if err == nil {
			c.Stdout, err = j.hold(os.Create(files.stdout))
		}
		if err == nil {
			c.Stderr, err = j.hold(os.Create(files.stderr))
		}
	case j.files:
		c.Stdout, err = j.hold(os.CreateTemp("", "par*.par"))
		if err == nil {
			files.stdout = c.Stdout.Name()
		}
	}
	if err == nil {
		j.kept = files
	}
	return err
}

// reset makes the folder of k, and takes back an earlier run's word that the job has ended.
func (k kept) reset() error {
	if err := os.MkdirAll(filepath.Dir(k.stdout), 0o777); err != nil {
		return err
	}
	if err := os.Remove(k.seq); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// hold keeps a file that has just been opened until the attempt is over.
func (j *job) hold(f *os.File, err error) (*os.File, error) {
	if err == nil {
		j.untidy = append(j.untidy, f.Close)
	}
	return f, err
}

// dropFile removes the file of --files, whose name will never be printed.
func (j *job) dropFile() {
	if j.outLabel == nil && j.kept.stdout != "" {
		_ = os.Remove(j.kept.stdout) // it is only litter
	}
	j.kept = kept{}
}

// closeFiles is for a job that has ended for good. It returns the size of its standard output.
func (j *job) closeFiles() (int64, error) {
	if j.kept.stdout == "" {
		return j.held.Size(), nil
	}
	if j.files {
		j.held.Write(output.Stdout, []byte(j.kept.stdout+"\n"))
	}
	if name := j.kept.stdout; j.outLabel == nil {
		j.out.IfUnprinted(func() { _ = os.Remove(name) }) // nobody could find it
	}
	var size int64
	if info, err := os.Stat(j.kept.stdout); err == nil { // the job may have moved it
		size = info.Size()
	}
	if j.kept.seq == "" {
		return size, nil
	}
	return size, os.WriteFile(j.kept.seq, []byte(strconv.Itoa(j.seq)), 0o666)
}

// resultFiles returns the files of --results for the job v.
func (f *forms) resultFiles(v template.Values) (kept, error) {
	name, err := f.outLabel.Text(v)
	switch {
	case err != nil:
		return kept{}, err
	case !f.outLabel.Varies():
		name = filepath.Join(append([]string{name}, f.folders(v)...)...)
	case !strings.HasSuffix(name, "/"):
		return kept{name, name + ".err", name + ".seq"}, nil
	}
	return kept{filepath.Join(name, "stdout"), filepath.Join(name, "stderr"), filepath.Join(name, "seq")}, nil
}

// folders returns each column's name and then its value, in the order of the names.
// A job with no input goes by its number.
func (f *forms) folders(v template.Values) (path []string) {
	if len(v.Input) == 0 {
		return []string{strconv.Itoa(v.Seq)}
	}
	for row := range slices.Chunk(v.Input, max(1, f.width)) {
		pairs := make([][]string, len(row))
		for i, value := range row {
			pairs[i] = []string{folderName(f.columnName(i, "")), folderName(value)}
		}
		slices.SortStableFunc(pairs, func(a, b []string) int {
			m, _ := strconv.Atoi(a[0]) // a name counts as 0
			n, _ := strconv.Atoi(b[0])
			return cmp.Or(cmp.Compare(m, n), cmp.Compare(a[0], b[0]))
		})
		path = append(path, slices.Concat(pairs...)...)
	}
	return path
}

// columnName returns the header's name for a column, or else its number after prefix.
func (f *forms) columnName(i int, prefix string) string {
	if i < len(f.names) {
		return f.names[i]
	}
	return prefix + strconv.Itoa(i+1)
}

// maxName is the most bytes in a file's name on the usual file systems.
const maxName = 255

var folderEscapes = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\x00", `\0`, "/", `\_`)

// folderName returns a name for value that no other value has, and that is one element of a path.
func folderName(value string) string {
	name := folderEscapes.Replace(value)
	switch name {
	case "":
		name = `\empty`
	case ".", "..":
		name = `\` + name
	}
	if runtime.GOOS == "windows" { // where a backslash parts elements too, and more is forbidden
		name = url.QueryEscape(name)
	}
	if len(name) > maxName {
		hash := fmt.Sprintf(`~%.8x`, sha256.Sum256([]byte(value)))
		name = strings.ToValidUTF8(name[:maxName-len(hash)], "") + hash
	}
	return name
}

// hasResults reports whether an earlier run has ended t, by the folder of --results.
func (p *plan) hasResults(t task) bool {
	v, err := p.values(t, 1)
	if err != nil {
		return false
	}
	files, err := t.resultFiles(v)
	if err == nil {
		_, err = os.Stat(files.seq)
	}
	return err == nil
}
