//go:build unix

package xargs

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/cli"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/clitest"
)

var cases = flag.Int("cases", 150, "how many random cases to compare with GNU xargs")

func TestMain(m *testing.M) {
	clitest.Main(m, func() int { return cli.Main(Command()) })
}

func command(t *testing.T, args ...string) *exec.Cmd {
	return clitest.Command(t, append([]string{"xargs"}, args...)...)
}

// A result leaves out the wording of messages, which is each tool's own.
type result struct {
	Stdout, Trace string
	Complained    bool
	Code          int
}

func observe(t *testing.T, cmd *exec.Cmd, input string) (r result, stderr string) {
	t.Helper()
	var out, errs bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	r = result{Stdout: out.String(), Code: cmd.ProcessState.ExitCode()}
	for line := range strings.Lines(errs.String()) {
		if strings.Contains(line, "xargs") {
			r.Complained = true
		} else if line != "\n" {
			r.Trace += line
		}
	}
	return r, errs.String()
}

func needGNU(t *testing.T) {
	t.Helper()
	if version := clitest.NeedGNU(t, "xargs"); !strings.Contains(version, " 4.9.") {
		t.Skipf("needs GNU xargs 4.9, not %s", version)
	}
	t.Setenv("LC_ALL", "C.UTF-8")
}

func compare(t *testing.T, input string, args ...string) {
	t.Helper()
	args = append([]string{"-P1"}, args...)
	clean := input
	if c, err := parse(args, func(string, ...any) {}); err == nil && !c.delimited {
		clean = strings.ReplaceAll(input, "\r\n", "\n") // GNU would keep the CR
	}
	want, theirs := observe(t, exec.Command("xargs", args...), clean)
	got, ours := observe(t, command(t, args...), input)
	if got != want {
		t.Errorf("xargs %.200q with input %.200q\n got %#.400v\nwant %#.400v\n ours: %.400s\n GNU: %.400s", args, input, got, want, ours, theirs)
	}
}

// show prints each command line unambiguously.
var show = []string{"printf", "<%s>", "^{}"}

var awkward = []string{
	"a b", " lead", "it's", `say "hi"`, "two\nlines", "-n", "--help", "$(echo run)", "`id`", "*", "\xff\xfe", "é\u200b",
	`back\slash`, "", "{}", "{", "~", "a~'", "#'", "a=b", "it's\n", "\ufeffcrlf\r", "\x01\x7f\u0085",
}

func TestAwkwardNames(t *testing.T) {
	needGNU(t)
	for _, flags := range []string{"-0", "-0t", "-0 -n3", "-0 -L2", "-0 -I{}", "-0 -s60"} {
		compare(t, strings.Join(awkward, "\x00"), append(strings.Fields(flags), show...)...)
	}
	for _, flags := range []string{"", `-d\n`, "-L1", "-I{}"} {
		compare(t, strings.Join(awkward, "\n"), append(strings.Fields(flags), show...)...)
	}
	t.Setenv("LC_ALL", "C")
	compare(t, strings.Join(awkward, "\x00"), "-0t", "true")
}

func TestOptionsAreReadAsGNUDoes(t *testing.T) {
	needGNU(t)
	for flags := range strings.SplitSeq("-rtn2|-n 2|-n+2|-l|-l2|-i|-ia|-eb|-Eb -e|-Eb -0|--eof=c|--eof|--rep|--max-l=2|"+
		"--max-l 2|--max-a 2|--max-c=21 --ex -n3|--nu|--d ,|--verb|--|-a -|-a missing|-n2 -L1|-L1 -n2|-i -n1|-i -n2|-n1 -i|-i -l|"+
		`-n0|-nx|-L0|-P-1|-P99999999999|-s0|-s99999999|--max|--e|--null=1|-z|--zoo|-dab|-d\|-d\x2c|-d\054|-d\400|-d\q|--p=a=b`, "|") {
		compare(t, "a b,c \nd\n\n  c 'e f'\n", append(strings.Fields(flags), show...)...)
	}
	compare(t, "a", "-n")
	compare(t, "a", "echo", "-n1", "-t")
}

func TestEmptyInput(t *testing.T) {
	needGNU(t)
	for _, flags := range []string{"", "-r", "-0", "-0r", "-i", "-l"} {
		compare(t, "", strings.Fields(flags)...)
		compare(t, " \n", strings.Fields(flags)...)
	}
}

func TestExitCodes(t *testing.T) {
	needGNU(t)
	for _, input := range []string{"0 0", "1 0", "126 127 254", "255 0", "0 255", "1 255", "1 255 0", "kill 0", "1 kill", `0 "x`, `1 "x`, `255 "x`} {
		compare(t, input, "-n1", "sh", "-c", `echo $0; [ $0 = kill ] && kill $$; exit $0`)
	}
}

func TestFindingTheProgram(t *testing.T) {
	needGNU(t)
	dir := t.TempDir()
	for name, mode := range map[string]os.FileMode{"no-shebang": 0o755, "not-executable": 0o644} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(`echo ran "$@"`), mode); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(dir)
	for _, program := range []string{"./no-shebang", "./not-executable", "./missing", "missing", "", dir, "./no-shebang/x"} {
		compare(t, "a b", "-n1", program)
	}
	t.Setenv("PATH", os.Getenv("PATH")+":.")
	compare(t, "a b", "no-shebang")
	compare(t, "a b", "not-executable")
}

func TestWhatCommandsInherit(t *testing.T) {
	needGNU(t)
	file := filepath.Join(t.TempDir(), "items")
	if err := os.WriteFile(file, []byte("a b"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SLOT", "stale")
	compare(t, "for the command", "-a", file, "-n1", "sh", "-c", "echo $0; cat")
	compare(t, "a"+strings.Repeat(" ", 100_000)+"b", "-n1", "sh", "-c", "echo $0; cat")
	compare(t, "a b", "--process-slot-var", "SLOT", "-n1", "sh", "-c", "echo $SLOT")
}

func TestLongInput(t *testing.T) {
	needGNU(t)
	count := []string{"sh", "-c", "echo $#", "sh"}
	compare(t, strings.Repeat("some-name ", 30_000), count...)
	huge := "a " + strings.Repeat("x", 200_000) + " b"
	compare(t, huge, count...)
	compare(t, huge, append([]string{"-s500000"}, count...)...) // the kernel refuses this one
}

func TestRandomInputAndFlags(t *testing.T) {
	needGNU(t)
	pieces := []string{
		"a", "b", "word", "E", "E", " ", " ", " ", "\n", "\n", "\n", "\t", "\r", "\v", ",", `\`, `"`, "'", `""`, `"a b"`, `'"'`,
		`\'`, "\x00", "\xff", "é", "{}", "#", "~", "$", "@", "{", "]",
	}
	flags := []string{"-0", "-d,", `-d\n`, "-n1", "-n2", "-n3", "-L1", "-L2", "-l", "-I{}", "-i", "-EE", "-EE", "-x", "-r", "-t", "-t", "-s", "-s"}
	for seed := range uint64(*cases) {
		random := rand.New(rand.NewPCG(seed, 0))
		var input strings.Builder
		for range random.IntN(20) {
			input.WriteString(pieces[random.IntN(len(pieces))])
		}
		var args []string
		for range random.IntN(4) {
			f := flags[random.IntN(len(flags))]
			if f == "-s" {
				f += fmt.Sprint(14 + random.IntN(16))
			}
			args = append(args, f)
		}
		compare(t, input.String(), slices.Concat(args, show)...)
	}
}
