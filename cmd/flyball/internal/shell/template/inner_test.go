package template

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// standIns act as the programs do that need another machine or user.
var standIns = map[string]string{
	"ssh":     `while [ "$1" != host ]; do shift; done; shift; [ "$1" != -- ] || shift; exec sh -c "${*:-sh}"`,
	"su":      `while [ "$1" != -c ]; do shift; done; exec sh -c "$2"`,
	"sudo":    `shift 2; exec "$@"`,
	"docker":  `while [ "$1" != box ]; do shift; done; shift; exec "$@"`,
	"kubectl": `while [ "$1" != -- ]; do shift; done; shift; exec "$@"`,
	"unknown": `exec "$@"`,
}

// useStandIns puts them first on PATH, and moves to an empty directory.
func useStandIns(t *testing.T, shells ...string) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("commands have no shell on Windows")
	}
	for _, name := range append(shells, "sh") {
		if _, err := exec.LookPath(name); err != nil {
			t.Skipf("needs %s", name)
		}
	}
	bin := t.TempDir()
	for name, script := range standIns {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Chdir(t.TempDir())
}

// output runs the job that command makes of input, in the shell of that name.
func output(t *testing.T, name string, f Flags, command []string, input ...string) string {
	t.Helper()
	shell, err := NewShell(name)
	if err != nil {
		t.Fatal(err)
	}
	template, err := f.Parse(command, shell)
	if err != nil {
		t.Fatalf("%q: %v", command, err)
	}
	line, err := template.Line(Values{Input: input})
	if err != nil {
		t.Fatalf("%q: %v", command, err)
	}
	got, _ := exec.Command(shell.Path, "-c", line).CombinedOutput()
	return string(got)
}

// TestInputStaysTextThroughInnerShells nests scripts at random, in each style of quoting.
func TestInputStaysTextThroughInnerShells(t *testing.T) {
	for _, shell := range []string{"sh", "bash", "zsh", "ksh"} {
		t.Run(shell, func(t *testing.T) {
			useStandIns(t, shell)
			runners := []string{
				shell + " -c", "/bin/sh -ec", shell + " -o noglob -c", "eval", "ssh host", "ssh -tp 22 -o A=b host --", "su - me -c", "env A=1 nice -n 1 sh -c",
				"sudo -u me " + shell + " -c", "docker exec -it -u me box sh -c", "kubectl exec pod -c a -- sh -c", "unknown " + shell + " -c", "echo x | xargs sh -c",
			}
			styles := []func(string) string{
				quoteAll,
				func(s string) string {
					return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(s) + `"`
				},
				func(s string) string {
					var pairs []string
					for _, c := range " \\'\"$`<>()|&;*" {
						pairs = append(pairs, string(c), `\`+string(c))
					}
					return strings.NewReplacer(append(pairs, "\n", "'\n'", "# ", `\#\ `)...).Replace(s)
				},
			}
			r := rand.New(rand.NewPCG(1, 2))
			for range 100 {
				command := []string{pick(r, portable)}
				for range 1 + r.IntN(3) {
					command[0] = pick(r, runners) + " " + pick(r, styles)(command[0])
				}
				var f Flags
				if f.Quote = r.IntN(4) == 0; f.Quote {
					command = []string{"ssh", "host", command[0]}
				}
				v := pick(r, hostile) + pick(r, []string{"", "", "-n", "%s", "é", "!", "\t", "a@b:c", pick(r, hostile)})
				if got := output(t, shell, f, command, v); got != "<"+v+">" {
					t.Errorf("%q gave %q for %q", command, got, v)
				}
				if made, _ := os.ReadDir("."); len(made) > 0 {
					t.Fatalf("%q ran %q", command, v)
				}
			}
		})
	}
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func TestInnerShells(t *testing.T) {
	useStandIns(t, "bash")
	const v = "it's  $(a);\\b"
	for _, command := range []string{
		`ssh host printf '\<%s\>' {}`, `ssh host printf "'<%s>'"`, `ssh host ssh host printf "\"'<%s>'\"" {}`, `eval printf "'<%s>'" "{}"`,
		`bash -c "printf %s '<{}>'"`, `bash -c $'printf \'<%s>\' {}'`, `p=printf; sh -c "$p '<%s>' {}"`, `SHELL=sh; $SHELL -c "printf '<%s>' {}"`,
		`sh -c 'printf "<%s>" "$1"' sh {}`, `ssh host sh -c "'printf \"<%s>\" \"\$1\"'" sh {}`, `trap "printf '<%s>' {}" EXIT`,
		`find . -exec true \; -exec sh -c "printf '<%s>' {}" \;`, "x=`sh -c 'printf \"<%s>\" {}'`; printf %s \"$x\"",
		"ssh host <<E\nprintf '<%s>' {}\nE", "ssh host bash -s <<E\nprintf %s \"<{}>\"\nE", `sh <<<"printf '<%s>' {}"`, "ssh host cat <<E | tr -d '\\n'\n<{}>\nE",
	} {
		if got := output(t, "bash", Flags{}, []string{command}, v); got != "<"+v+">" {
			t.Errorf("%s gave %q", command, got)
		}
	}
	if got := output(t, "sh", Flags{}, []string{`echo printf %s {} | ssh host`}, "a  b;c"); got != "a  b;c" {
		t.Errorf("a script from echo gave %q", got)
	}
	for _, command := range []string{"sh -c", "echo {} | sh", `bash -c "{}"`, "ssh host {}", "eval {}", "su -c {} me", `ssh host "sh -c {}"`, "sh <<E\n{}\nE"} {
		if got := output(t, "bash", Flags{}, []string{command}, "echo 'a  b'; echo c"); got != "a  b\nc\n" {
			t.Errorf("%s gave %q for a script", command, got)
		}
	}
}

func TestSeveralValuesInAnInnerShell(t *testing.T) {
	useStandIns(t)
	for _, c := range []struct {
		repeat        bool
		command, want string
	}{
		{false, `sh -c "printf %s, x{}y"`, "xa,b cy,"},
		{false, `sh -c printf\ %s,\ {}`, "a,b c,"},
		{false, `ssh host printf %s, {} "'{}'"`, "a,b c,a b c,"},
		{true, `sh -c "printf %s, x{}y '- {}' {2}"`, "xay,xb cy,- a,- b c,b c,"},
		{true, `d=x; ssh host printf %s, $d/{}{.}`, "x/aa,x/b cb c,"},
		{true, `ssh host "sh -c 'x={}; printf %s, \"\$x\" {}.z'"`, "a b c,a.z,b c.z,"},
	} {
		if got := output(t, "sh", Flags{Repeat: c.repeat}, []string{c.command}, "a", "b c"); got != c.want {
			t.Errorf("%s gave %q, want %q", c.command, got, c.want)
		}
	}
}

func TestWhatCannotBePassedSafelyIsRefused(t *testing.T) {
	for _, c := range []struct{ command, input, want string }{
		{`sh -c 'echo ${}'`, "a", "can't be quoted where it stands"},
		{`sh -c 'echo \{}'`, "a", "can't be quoted where it stands"},
		{`ssh host "echo '{}"`, "a", "second shell is not valid shell code"},
		{`ssh host echo ${x:-{}}`, "a", "inside ${...}"},
		{`sh -c "ls $d/{}"`, "a", "-X can't repeat"},
		{`bash -c 'echo $(({}))'`, "a[$(b)]", "not a number"},
		{"sh -c 'echo `echo {}`'", "a\n", "ends in a line break"},
		{"ssh {} uptime", "-oA=b", "for an option"},
		{"echo rm {} | sh", `a\b`, "backslashes"},
		{"gzip;", "a", "run as a program"},
		{"cd dir\ngzip\n", "a", "run as a program"},
		{"sudo -i ls {}", "$a", "sudo -i"},
	} {
		if got, err := line(Flags{Repeat: true}, bash, c.command, c.input); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gave %s, %v", c.command, got, err)
		}
	}
}

// A run resumes by comparing lines with those that GNU parallel or an earlier release logged.
func TestLinesThatLogsHold(t *testing.T) {
	for _, c := range [][3]string{
		{"gzip", "a.log", "gzip a.log"},
		{"gzip", "a b", "gzip 'a b'"},
		{"gzip", "it's", `gzip 'it'"'"'s'`},
		{"gzip", "a,b", "gzip 'a,b'"},
		{`bash -c "gzip {}"`, "a.log", `bash -c "gzip a.log"`},
		{"ssh $options {} uptime", "me@host", "ssh $options 'me@host' uptime"},
		{`sh -c 'gzip "{}"'`, "a b", `sh -c 'gzip "a b"'`},
		{"ssh host rm {}", "é", "ssh host rm 'é'"},
		{"cd dir &&", "./tool", "cd dir && ./tool"},
		{"echo {} | wc", `a\b`, `echo 'a\b' | wc`},
		{"ssh host {}", "ls -l", "ssh host 'ls -l'"},
		{`sh -c 'gzip "$1"' sh {}`, "a b", `sh -c 'gzip "$1"' sh 'a b'`},
	} {
		if got, err := line(Flags{}, bash, c[0], c[1]); got != c[2] {
			t.Errorf("%s gave %s, %v, want %s", c[0], got, err, c[2])
		}
	}
}

func TestInputChoosesProgram(t *testing.T) {
	for want, commands := range map[bool][]string{
		true: {
			"{}", "{1} {2}", "x; {}", "x | ./bin/{/}", "echo $({})", "echo `{}`", "if x; then {}; fi", "A=1 {}", "time {}", "$(which {})",
			"env", "env -u A B=1 {}", "sudo -u me {}", "timeout -s KILL 5 nice -n 3 {}", "xargs -n1 {}", "exec {}", "command {}", "nohup {} &",
			`find . -exec true \; -exec {} \;`, "docker exec -it -u me box {}", "docker run --rm {}", "kubectl -n a exec pod -- {}",
			"sh -c", "bash -ec {}", `eval "{}"`, "ssh -p 22 host {}", "su - me -c {}", ". {}", "sh {}", "sh <{}", "echo {} | sh", "bash <<<{}",
			"sh -c 'x; {} y'", "ssh host sudo sh -c {}", `sh -c "echo $(basename {})"`, "x={}; $x", `for x in {}; do eval "echo $x"; done`,
			`sh -c '"$@"' sh {}`, `sh -c '$0' {}`, "PATH={} tool", "python3 {}", `perl -e 'print "{}"'`, "awk '/{}/' file",
		},
		false: {
			"echo", "echo {}", "tool{#} {}", "A={} tool", "env A={} tool {}", "sudo -u {} id", "timeout {} tool", "nice -n {} tool", "echo sh -c {}",
			"sh -c 'echo {}'", `sh -c 'echo "$1"' sh {}`, `sh -c '"$0" "$1"' tool {}`, "sh script {}", "ssh {} uptime", "ssh host rm {}", "eval echo {}",
			"docker exec {} ls", "docker run --rm -v {}:/in image tool {}", "find {} -exec ls ';'", "grep sh -c {}", "x={}; $TOOL \"$x\"",
			"python3 tool.py {}", "python3 -m tool {}", "awk -v x={} 1 {}", "cat {} | ssh host cat", "ssh-keygen -f {}", "ssh host <<E\nrm {}\nE",
		},
	} {
		for _, command := range commands {
			template, err := Flags{}.Parse([]string{command}, bash)
			if err != nil || template.InputChoosesProgram() != want {
				t.Errorf("%s: want %v, got the opposite or %v", command, want, err)
			}
		}
	}
	for _, c := range []struct {
		flags   Flags
		command []string
	}{
		{Flags{}, nil},
		{Flags{Quote: true}, nil},
		{Flags{Replace: "echo"}, []string{"echo", "x"}},
		{Flags{Names: []string{"tool"}}, []string{"{tool}", "x"}},
		{Flags{Quote: true, Replace: "@"}, []string{"env", "@"}},
	} {
		template, err := c.flags.Parse(c.command, bash)
		if err != nil || !template.InputChoosesProgram() {
			t.Errorf("%+v: want true, got false or %v", c, err)
		}
	}
}
