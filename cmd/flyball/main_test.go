package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m, flyball) }

func TestTheCommandExplainsItself(t *testing.T) {
	for _, c := range []struct {
		args, want string
		code       int
	}{
		{"", "Examples:", 0},
		{"--help", "flyball xargs -0", 0},
		{"--version", "flyball ", 0},
		{"xargs --help", "--max-jobs N", 0},
		{"help xargs", "-I TEXT", 0},
		{"xargs --version", "flyball ", 0},
		{"__complete xa", "xargs", 0},
		{"__complete xargs --mem", "--memory-limit", 0},
		{"run --version", "GNU parallel 2", 0},
		{"run --help", "--pipepart", 0},
		{"__complete run --tags", "--tagstring", 0},
		{"xargs --rate 5", "not a rate", 1},
		{"xarg", "Did you mean this?\n\txargs", 1},
		{"--jobs 4", "unknown flag: --jobs\nSee 'flyball --help'", 1},
		{"xargs -p", "See 'flyball xargs --help'", 1},
	} {
		cmd := clitest.Command(t, strings.Fields(c.args)...)
		if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), c.want) || cmd.ProcessState.ExitCode() != c.code {
			t.Errorf("flyball %s: %v; want %d and %q in:\n%s", c.args, cmd.ProcessState, c.code, c.want, out)
		}
	}
}

func TestALinkActsAsItsVerb(t *testing.T) {
	clitest.Need(t, "sh", "echo")
	for name, args := range map[string]string{"parallel": "echo {.}", "xargs": "-d. -n1 echo"} {
		cmd := clitest.Command(t, strings.Fields(args)...)
		cmd.Args[0], cmd.Stdin = filepath.Join("bin", name), strings.NewReader("a.")
		if out, err := cmd.CombinedOutput(); err != nil || string(out) != "a\n" {
			t.Errorf("%s: %v: %q", name, err, out)
		}
	}
}

func TestCompletionsLoad(t *testing.T) {
	for shell, script := range map[string]string{
		"bash": `source "$0" && complete -p flyball`,
		"zsh":  `autoload -U compinit && compinit -uD && source "$0" && echo $_comps[flyball]`,
	} {
		t.Run(shell, func(t *testing.T) {
			clitest.Need(t, shell)
			completion, err := clitest.Command(t, "completion", shell).Output()
			if err != nil {
				t.Fatal(err)
			}
			file := filepath.Join(t.TempDir(), "completion")
			if err := os.WriteFile(file, completion, 0o600); err != nil {
				t.Fatal(err)
			}
			if out, err := exec.Command(shell, "-c", script, file).CombinedOutput(); err != nil || !strings.Contains(string(out), "_flyball") {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
}
