package run

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/cli"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m, func() int { return cli.Main(Command()) }) }

type result struct {
	stdout, stderr string
	code           int
}

// ours returns flyball run with args, in dir.
func ours(t *testing.T, dir string, args ...string) *exec.Cmd {
	clitest.Need(t, "sh")
	cmd := clitest.Command(t, append([]string{"run"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(cmd.Env, "PARALLEL_SHELL=sh")
	return cmd
}

// theirs returns GNU parallel with args, in dir.
func theirs(t *testing.T, dir string, args ...string) *exec.Cmd {
	cmd := exec.Command("parallel", append([]string{"--will-cite"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "PARALLEL_SHELL=sh", "PARALLEL=", "PARALLEL_HOME="+t.TempDir(), "LC_ALL=C")
	return cmd
}

func finish(t *testing.T, cmd *exec.Cmd, stdin string) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
}

func readLog(dir string) string {
	text, _ := os.ReadFile(filepath.Join(dir, "log"))
	return string(text)
}

// words splits at spaces, and then turns each ~ into one.
func words(s string) []string {
	args := strings.Fields(s)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "~", " ")
	}
	return args
}

// GNU parallel makes {/} or {.} of these empty, which flyball never does.
const nameless = "\x00dir/\x00/\x00.x\x00a//b//"

var named = strings.Join([]string{
	"a b", "it's", `"q"`, "two\nlines", "-n", "$(touch pwned)", "`touch pwned`", "; touch pwned", "\xff\xfe.\x80",
	"*", "", " ", `back\slash\`, "~", "a.b/c.d.e", "/a", "{}", "'a''b'", "cr\r",
}, "\x00")

var awkward = named + nameless

func TestAgainstGNUParallel(t *testing.T) {
	clitest.NeedGNU(t, "parallel")
	ten := "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n"
	for _, c := range []struct{ args, stdin string }{
		{`-0k printf [%s] {} {.} {/} {//} {/.} {#}`, named},
		{`-0k --dry-run echo {} x{.}y {/} {//} {/.} {#}`, named},
		{`-0k printf [%s] {} {//}`, awkward},
		{`-0k --tag printf~'%s\n'~{}|cat;~printf~%s~"$(printf~%s~{})"~>&2`, awkward},
		{`-0kq printf <%s>\n $x a~b{}c`, awkward},
		{`-0 -j1 -X printf [%s] a{}b`, awkward},
		{`-0k -n3 printf [%s] a{}b {2} {-1.} {4}`, named},
		{`-j1 -N2 echo a{}b {%} -k`, "1\n2\n3\n"},
		{`-k -j4 -X echo`, ten},
		{`-k echo {3} {2} {} ::: a b :::+ x y :::: - ::::+ two`, "1\n2\n"},
		{`-k -a two -a two printf [%s] ::: a b`, ""},
		{`-k --colsep , --header : echo {b.} {a} {}`, "a,b\n1 , x.y\n3,4,,\n"},
		{`-k --header : echo {b}-{a} ::: a 1 2 ::: b 3`, ""},
		{`-kr -d \t -I @ echo @ {} {.}`, "a.b\t \tc\n\t"},
		{`-k -n0 echo {#}:$PARALLEL_SEQ`, "a\nb"},
		{`-k`, "echo a; echo b\ncd /; pwd\n\nexit 3\nA=1 printenv A\nno-such-program\n./plain x\necho -n a\nkill -9 $$\n"},
		{`-k --pipe --block 7 echo~{#};cat`, ten + "end"},
		{`-k --pipe -N3 --header : echo~{#};cat`, ten},
		{`-k --lb --tag printf~'a\rb\n%s'`, "1\n2\n"},
		{`-j1 -u --tag echo`, "1\n2\n"},
		{`-j1 --retries 3 echo~{}~>>tries;cat~tries;exit ::: 1 0`, ""},
		{`-j200% false`, strings.Repeat("x\n", 102)},
		{`-j1 --halt now,fail=1 echo~{};exit~{} ::: 0 3 4`, ""},
		{`-j1 --halt soon,fail=2 echo~{};exit~{} ::: 0 3 4 5`, ""},
		{`-j1 --halt soon,done=50% echo~{};exit~{}`, "7\n0\n4\n1\n"},
		{`-j1 --halt now,success=1 echo~{};exit~{} ::: 1 0 4`, ""},
		{`-j+2 --halt 2 ::: sleep~600 kill~-9~$$`, ""},
		{`--timeout 0.1 sleep ::: 600`, ""},
		{`echo :::: missing`, ""},
	} {
		t.Run(c.args, func(t *testing.T) {
			t.Parallel()
			var results [2]result
			for i, tool := range []func(*testing.T, string, ...string) *exec.Cmd{ours, theirs} {
				dir := t.TempDir()
				for name, text := range map[string]string{"two": "p\nq\n", "plain": "echo no interpreter $1\n"} {
					write(t, dir, name, text)
				}
				results[i] = finish(t, tool(t, dir, words(c.args)...), c.stdin)
				if _, err := os.Stat(filepath.Join(dir, "pwned")); err == nil {
					t.Error("an input ran as code")
				}
			}
			got, want := results[0], results[1]
			if strings.Contains(want.stderr, "parallel: ") || strings.Contains(want.stderr, "not found") { // each has its own words
				got.stderr, want.stderr = "", ""
			}
			if got != want {
				t.Errorf("\n got %#v\nwant %#v", got, want)
			}
		})
	}
}

func TestEachResumesFromTheOthersLog(t *testing.T) {
	clitest.NeedGNU(t, "parallel")
	type tool = func(*testing.T, string, ...string) *exec.Cmd
	for name, tools := range map[string][2]tool{"ours first": {ours, theirs}, "theirs first": {theirs, ours}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			inputs := "ok\x00bad\x00two\n4\t:\t1.0\t1.0\t0\t0\t0\t0\tlines\x00"
			step := func(run tool, flag, stdin, want string, code int) {
				t.Helper()
				got := finish(t, run(t, dir, "-0k", "--joblog", "log", flag, "printf {#}; test {} != bad"), stdin)
				if got != (result{want, "", code}) {
					t.Fatalf("%s gave %#v, with the log\n%s", flag, got, readLog(dir))
				}
			}
			step(tools[0], "-j1", inputs, "123", 1)
			step(tools[1], "--resume", inputs+"new", "4", 0)
			step(tools[1], "--resume-failed", inputs+"new", "2", 1)
			step(tools[0], "--resume", inputs+"new\x00newer", "5", 0)
		})
	}
}

// through makes cmd the arguments of a script.
func through(t *testing.T, cmd *exec.Cmd, shell, script string) {
	path, err := exec.LookPath(shell)
	if err != nil {
		t.Fatal(err)
	}
	cmd.Path, cmd.Args = path, append([]string{shell, "-c", script, shell, cmd.Path}, cmd.Args[1:]...)
}
