package xargs

import (
	"strings"
	"testing"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/getopt"
)

func mustParse(t testing.TB, args ...string) *config {
	t.Helper()
	c, err := parse(args, func(string, ...any) {})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestErrorsNameTheCause(t *testing.T) {
	for args, want := range map[string]string{
		"-rp":                  "-p is not supported. Put echo",
		"-o":                   "-o is not",
		"--show":               "--show-limits is not",
		"-j4":                  "unknown option -j",
		"--v":                  "--verbose, --version",
		"-n":                   "-n needs a value",
		"--null=1":             "--null takes no value",
		"-n many":              `-n: "many" is not a whole number`,
		"--max-jobs 0":         "--max-jobs: 0 is less than 1",
		"--memory-limit lots":  `--memory-limit: "lots" is not a size`,
		"-P4 --max-jobs 2":     "--max-jobs caps",
		"-P4 --max-slowdown 3": "--max-slowdown caps",
		"--max-slowdown 1":     "--max-slowdown: want a factor above 1",
		"--replace=":           "--replace: the text to replace is empty",
		"--process-slot-var==": "name of a variable",
	} {
		if _, err := parse(strings.Fields(args), t.Logf); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", args, err, want)
		}
	}
}

func TestOurOptionsSpoilNoPrefixOfGNUs(t *testing.T) {
	gnu := strings.Fields(`null arg-file delimiter eof replace max-lines max-args open-tty max-procs interactive
		process-slot-var no-run-if-empty max-chars show-limits verbose exit help version`)
	table := getopt.Table{Options: new(config).options()}
	for _, name := range gnu {
		for n := 1; n <= len(name); n++ {
			unique := strings.Count(" "+strings.Join(gnu, " "), " "+name[:n]) == 1
			if o, err := table.Long(name[:n]); unique && (err != nil || strings.Fields(o.Names)[0] != name) {
				t.Errorf("--%s is --%s, %v; want --%s", name[:n], o.Names, err, name)
			}
		}
	}
}
