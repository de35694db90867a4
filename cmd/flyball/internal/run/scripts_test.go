package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/clitest"
)

const showScript = "#!/bin/sh\nprintf '%s\\n' \"$(printf '[%s]' \"$@\")\"\n"

// scene is the files that each script finds.
var scene = map[string]string{
	"a.txt": "alpha\n", "b.txt": "beta\n", "c d.txt": "gamma\n", "d/x.tar.gz": "x\n", "d/y.gz": "y\n", "out/.keep": "",
	"list": "a\nb\nc\n", "table.csv": "name,n\na,1\nb,2\n", "table.tsv": "name\tn\na\t1\n", "tool": showScript,
	"commands": "show one\nshow 'two words' | cat\nshow bad; exit 3\n",
	"numbers":  "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n14\n15\n16\n17\n18\n",
	"reads.fa": ">s1 one\nACGT\nAC\n>s2\nGGGGGGGGGGGG\n>s3\nT\nTT\n>s4\nCA\n",
}

// A stage runs scripts in bash, where parallel is either tool.
type stage struct{ bin, home string }

func newStage(t *testing.T, flyball bool) stage {
	clitest.Need(t, "bash")
	s := stage{t.TempDir(), t.TempDir()}
	write(t, s.bin, "show", showScript)
	write(t, s.home, "will-cite", "")
	if flyball {
		write(t, s.bin, "parallel", fmt.Sprintf("#!/usr/bin/env bash\nexec '%s' run \"$@\"\n", clitest.Command(t).Path))
	}
	return s
}

func (s stage) play(t *testing.T, script string) effect {
	dir := t.TempDir()
	for name, text := range scene {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777); err != nil {
			t.Fatal(err)
		}
		write(t, dir, name, text)
	}
	cmd := clitest.Command(t)
	through(t, cmd, "bash", `func() { show func "$@"; }; export -f func; set -o pipefail; `+script)
	cmd.Dir = dir
	cmd.Env = append(cmd.Env, "PATH="+s.bin+":"+os.Getenv("PATH"), "HOME="+dir, "PARALLEL_HOME="+s.home, "PARALLEL_SHELL="+cmd.Path, "LC_ALL=C")
	before := filesIn(t, dir)
	ended := finish(t, cmd, "")
	t.Log(ended.stderr)
	e := effect{Stdout: ended.stdout, Code: ended.code, Made: filesIn(t, dir)}
	if !ordered.MatchString(script) {
		e.Stdout = sortLines(e.Stdout)
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if text, ok := e.Made[name]; !ok {
			e.Removed = append(e.Removed, name)
		} else if text == before[name] {
			delete(e.Made, name)
		}
	}
	if len(e.Made) == 0 {
		e.Made = nil
	}
	return e
}

// filesIn leaves out the times in a job log, and the order of its jobs.
func filesIn(t *testing.T, dir string) map[string]string {
	files, times := map[string]string{}, regexp.MustCompile(`\t *[0-9]+\.[0-9]+`)
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			files[name+"/"] = ""
			return err
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(text)
		if strings.HasSuffix(name, ".log") {
			files[name] = sortLines(times.ReplaceAllString(files[name], "\t"))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func sortLines(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }

// An effect is all that a script can be seen to do, but for its standard error.
type effect struct {
	Stdout  string            `json:",omitempty"` // sorted, unless the script asks for an order
	Code    int               `json:",omitempty"`
	Made    map[string]string `json:",omitempty"`
	Removed []string          `json:",omitempty"`
}

var ordered = regexp.MustCompile(` (-k|--keep|-j ?1 )`)

// scripts returns the lines of a list in testdata. Those marked "differs:" use what flyball leaves out.
func scripts(t *testing.T, list string) []string {
	text, err := os.ReadFile(filepath.Join("testdata", list))
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(strings.Split(strings.TrimSpace(string(text)), "\n"), func(line string) bool {
		return line[0] == '#' || strings.HasPrefix(line, "differs:")
	})
}

// check holds flyball to what want says that GNU parallel does with each script.
func check(t *testing.T, scripts []string, want func(t *testing.T, script string) effect) {
	flyball := newStage(t, true)
	for i, script := range scripts {
		t.Run(fmt.Sprint(i+1), func(t *testing.T) {
			t.Parallel()
			got, want := flyball.play(t, script), want(t, script)
			if !reflect.DeepEqual(got, want) || want.Code > 100 || want.Stdout == "" && want.Made == nil && want.Removed == nil {
				t.Errorf("%s\n got %#v\nwant %#v, and some effect", script, got, want)
			}
		})
	}
}

func TestOptionsAgainstGNUParallel(t *testing.T) {
	clitest.NeedGNU(t, "parallel")
	t.Parallel()
	check(t, scripts(t, "options.txt"), newStage(t, false).play)
}

// TestPublicScripts goes by what GNU parallel did when -update was last given, since
// it takes several times as long as flyball to start.
func TestPublicScripts(t *testing.T) {
	clitest.NeedGNU(t, "wc") // the scripts use GNU's utilities
	t.Parallel()
	const record = "testdata/public.json"
	all, effects := scripts(t, "public.txt"), map[string]effect{}
	if *update {
		clitest.NeedGNU(t, "parallel")
		gnu := newStage(t, false)
		for _, script := range all {
			effects[script] = gnu.play(t, script)
		}
		var text strings.Builder
		out := json.NewEncoder(&text)
		out.SetEscapeHTML(false)
		out.SetIndent("", " ")
		if err := errors.Join(out.Encode(effects), os.WriteFile(record, []byte(text.String()), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(record)
	if err := errors.Join(err, json.Unmarshal(text, &effects)); err != nil {
		t.Fatal(err)
	}
	check(t, all, func(_ *testing.T, script string) effect { return effects[script] })
}
