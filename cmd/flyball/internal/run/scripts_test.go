package run

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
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

// play returns what script printed, and the files that are there after it.
func (s stage) play(t *testing.T, script string) (result, map[string]string) {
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
	return finish(t, cmd, ""), filesIn(t, dir)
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

// TestScriptsAgainstGNUParallel compares the output, exit code and files of each line of
// two lists. A line that is marked "differs:" uses what flyball leaves out, and is skipped.
func TestScriptsAgainstGNUParallel(t *testing.T) {
	clitest.NeedGNU(t, "parallel")
	t.Parallel()
	flyball, gnu := newStage(t, true), newStage(t, false)
	_, untouched := gnu.play(t, "")
	ordered := regexp.MustCompile(` (-k|--keep|-j ?1 )`)
	for _, list := range []string{"options", "public"} {
		text, err := os.ReadFile(filepath.Join("testdata", list+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		for i, script := range strings.Split(strings.TrimSpace(string(text)), "\n") {
			if script[0] == '#' {
				continue
			}
			t.Run(fmt.Sprint(list, ":", i+1), func(t *testing.T) {
				if strings.HasPrefix(script, "differs:") {
					t.Skip(script)
				}
				t.Parallel()
				got, made := flyball.play(t, script)
				want, wanted := gnu.play(t, script)
				if !ordered.MatchString(script) {
					got.stdout, want.stdout = sortLines(got.stdout), sortLines(want.stdout)
				}
				if got.stdout != want.stdout || got.code != want.code || want.code > 100 {
					t.Errorf("%s\n got %#v\nwant %#v", script, got, want)
				}
				if want.stdout == "" && maps.Equal(wanted, untouched) {
					t.Errorf("%s shows nothing: %#v", script, want)
				}
				if !maps.Equal(made, wanted) {
					same := maps.Clone(made)
					maps.DeleteFunc(made, func(name, text string) bool { w, ok := wanted[name]; return ok && w == text })
					maps.DeleteFunc(wanted, func(name, text string) bool { m, ok := same[name]; return ok && m == text })
					t.Errorf("%s\n made %q\n want %q", script, made, wanted)
				}
			})
		}
	}
}
