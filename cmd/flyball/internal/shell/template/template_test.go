package template

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

var bash = &Shell{Path: "bash", language: syntax.LangBash, functions: []string{"mine"}}

var hostile = []string{
	"plain", "", "a  b", "$(touch pwned)", "`touch pwned`", "'; touch pwned; '", `"; touch pwned; "`, `\`, `\"$(touch pwned)`,
	"x\ntouch pwned\n#", "END", "x\nEND\ntouch pwned", "}$(touch pwned)", ")", "*", "~", "\xff\x80", "''", "a=b", "2", "{a,b}",
}

// portable are commands that print their input between < and >, in any shell.
var portable = []string{
	`printf '<%s>' {}`, `printf %s '<{}>'`, `printf %s "<{}>"`, `printf %s \<{}">"`,
	`printf %s "$(printf '<%s>' {})"`, `printf %s "$(printf %s "<{}>")"`, `printf %s "<$(printf %s '{}>')"`,
	"printf %s \"`printf '<%s>' {}`\"", "x=`printf %s '<{}>'`; printf %s \"$x\"", "x=`printf %s \"<{}>\"`; printf %s \"$x\"",
	`x={}; printf '<%s>' "$x"`, `printf '<%s>' "${unset:-{}}"`, `printf '<%s>' ${unset:-{}}`,
	"printf %s \"$(cat <<END\n<{}>\nEND\n)\"", "printf '<%s>' {} # {}", "# {}\nprintf '<%s>' {}",
	`for x in {}; do printf '<%s>' "$x"; done`, `case {} in {}) printf '<%s>' {};; esac`, `printf '<%s>' {}>&1`,
	`: $(( $(printf %s {} | wc -c) + {#} )); printf '<%s>' {}`, `: é; printf %s "<{}>"`,
}

func TestInputStaysText(t *testing.T) {
	for name, commands := range map[string][]string{
		"sh":   portable,
		"bash": append([]string{`printf %s $'\x3c{}\x3e'`, `a=({}); [[ {} == {} ]] && printf '<%s>' "${a[0]}"`}, portable...),
		"zsh":  portable,
	} {
		t.Run(name, func(t *testing.T) {
			shell, err := NewShell(name)
			if err != nil {
				t.Skipf("needs %s", name)
			}
			dir := t.TempDir()
			for _, command := range commands {
				template, err := Flags{}.Parse([]string{command}, shell)
				if err != nil {
					t.Fatalf("%s: %v", command, err)
				}
				var script, want strings.Builder
				for _, v := range hostile {
					line, err := template.Line(Values{Input: []string{v}})
					if err != nil {
						t.Fatalf("%s: %v", command, err)
					}
					script.WriteString(line + "\n")
					want.WriteString("<" + v + ">")
				}
				cmd := exec.Command(shell.Path, "-c", script.String())
				cmd.Dir = dir
				if got, _ := cmd.CombinedOutput(); string(got) != want.String() {
					t.Errorf("%s\n got %q\nwant %q", command, got, &want)
				}
				if made, _ := os.ReadDir(dir); len(made) > 0 {
					t.Fatalf("%s ran an input", command)
				}
			}
		})
	}
}

func line(f Flags, shell *Shell, command string, input ...string) (string, error) {
	t, err := f.Parse([]string{command}, shell)
	if err != nil {
		return "", err
	}
	return t.Line(Values{Input: input})
}

func TestWhatCannotBeQuotedIsRefused(t *testing.T) {
	for _, command := range []string{`echo ${}`, `echo "${1}"`, `echo \{}`, `echo "\{}"`, `echo $'\{}'`, "a{}=1", "cat <<'E'\n{}\nE", "cat <<{}\nx\n{}", "for {} in a; do :; done"} {
		if got, err := line(Flags{}, bash, command, "1"); err == nil {
			t.Errorf("%s gave %s", command, got)
		}
	}
	for _, command := range []string{"echo $(({} + 1))", `(( "{}" ))`, "let x={}", "[[ {} -eq 1 ]]", "a[{}]=1", "echo ${a[{}]}", "echo ${a:{}}", "echo >&{}", "echo $[{}]", "[[ -v {} ]]"} {
		if got, err := line(Flags{}, bash, command, "a[$(id)]"); err == nil {
			t.Errorf("%s gave %s", command, got)
		}
		if got, err := line(Flags{}, bash, command, "12"); got != strings.ReplaceAll(command, "{}", "12") {
			t.Errorf("%s gave %s, %v", command, got, err)
		}
	}
}

func TestSeveralValues(t *testing.T) {
	for _, c := range []struct {
		repeat        bool
		command, want string
	}{
		{false, "{} x", "a 'b c' x"},
		{false, "A={} env >{}", "A='a b c' env >'a b c'"},
		{true, "echo é x{}y|cat", "echo é xay x'b c'y|cat"},
		{true, `echo "- {}" $(ls {}) {2}`, `echo "- a" "- "'b c'"" $(ls a 'b c') 'b c'`},
	} {
		if got, err := line(Flags{Repeat: c.repeat}, bash, c.command, "a", "b c"); got != c.want {
			t.Errorf("%s gave %s, %v", c.command, got, err)
		}
	}
}

func TestAFileNamedLikeAnOption(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"-n", "-v.txt", "dir/-r"} {
		if err := os.MkdirAll(name, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ command, input, want string }{
		{"cat", "-n", "cat ./-n"},
		{"ls", "-l -n -a", "ls -l ./-n -a"},
		{`mv "{}" {.}.bak`, "-v.txt", `mv "./-v.txt" ./-v.bak`},
		{"cp {} {/} {//}", "dir/-r", "cp dir/-r ./-r dir"},
		{`sh -c "cat {}"`, "-n", `sh -c "cat ./-n"`},
		{`tool out/{} --in={} "{} is done" >{}`, "-n", `tool out/-n --in=-n "-n is done" >-n`},
	} {
		if got, err := line(Flags{}, bash, c.command, strings.Fields(c.input)...); got != c.want {
			t.Errorf("%s gave %s, %v", c.command, got, err)
		}
	}
}

func TestASlashDoesNotEndAPattern(t *testing.T) {
	useStandIns(t, "bash")
	if got := output(t, "bash", Flags{}, []string{`x=a/b/c; echo "${x/{}/y}"`}, "a/b"); got != "y/c\n" {
		t.Errorf("got %q", got)
	}
}

func TestShellIsSkippedOnlyIfItWouldChangeNothing(t *testing.T) {
	for _, line := range []string{"true 1", "echo 'a b'", `dd if=x "a b" http://h/`} {
		if args, _ := bash.Args(line); args[0] == "bash" {
			t.Errorf("%s goes through the shell", line)
		}
	}
	for _, line := range []string{"", "true --help", "echo -e a", `echo 'a\n'`, "cd /", "time ls", "mine", "A=1 ls", "ls *", "ls ~", `ls "$x"`, "ls #", "ls\nls", "ls 'a"} {
		if args, _ := bash.Args(line); args[0] != "bash" {
			t.Errorf("%s runs as %q", line, args)
		}
	}
}

func TestFunctionsInZshenvAreSeen(t *testing.T) {
	useStandIns(t, "zsh")
	t.Setenv("ZDOTDIR", ".")
	if err := os.WriteFile(".zshenv", []byte("ls() { echo mine; }\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	zsh, _ := NewShell("zsh")
	args, _ := zsh.Args("ls")
	if got, err := exec.Command(args[0], args[1:]...).Output(); string(got) != "mine\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWithoutShell(t *testing.T) {
	none := &Shell{language: syntax.LangBash}
	for command, want := range map[string][]string{
		`C:\bin\tool.exe "a b" out\{}`: {`C:\bin\tool.exe`, "a b", `out\x & "y"`},
		"tool {} | more":               nil,
		"tool.BAT":                     nil,
	} {
		var got []string
		l, err := line(Flags{}, none, command, `x & "y"`)
		if err == nil {
			got, err = none.Args(l)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s gave %q, %v", command, got, err)
		}
	}
}

func FuzzQuote(f *testing.F) {
	for _, v := range hostile {
		f.Add(v)
	}
	f.Fuzz(func(t *testing.T, v string) {
		if got, _ := split("p "+quote(v), unixPlain); !slices.Equal(got, []string{"p", v}) {
			t.Errorf("%q came back as %q", v, got)
		}
	})
}

// FuzzParse checks that an input adds no command to any command that is accepted.
func FuzzParse(f *testing.F) {
	for _, command := range []string{"a {} \"{.}\" '{1/}'", "a `b {}` ${c:-{}} $(d {//}) # {}", "a <<E\n{}\nE", `ssh h "sh -c 'a x{}'" {}`} {
		f.Add(command, false)
		f.Add(command, true)
	}
	f.Fuzz(func(t *testing.T, command string, repeat bool) {
		got, err := line(Flags{Repeat: repeat}, bash, command, "'\"`evil`$(evil);evil\nevil")
		if err != nil || strings.Contains(command, "evil") {
			return
		}
		file, err := syntax.NewParser().Parse(ascii(got), "")
		if err != nil {
			return
		}
		for n := range syntax.Preorder(file) {
			if call, ok := n.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "evil" {
				t.Fatalf("%q gave %q", command, got)
			}
		}
	})
}

func TestNoEditEmptiesAnInput(t *testing.T) {
	for input, want := range map[string]string{
		"dir/": "dir/ dir . dir", "a//b.c//": "a//b.c// b.c a b", ".x": ".x .x . .x", "a/.x": "a/.x .x a .x",
		".x.y": ".x .x.y . .x", "..": ".. .. . ..", "a/..x": "a/..x ..x a ..x", "a.": "a a. . a",
	} {
		if got, err := line(Flags{}, bash, ": {.} {/} {//} {/.}", input); got != ": "+want {
			t.Errorf("%s gave %s, %v", input, got, err)
		}
	}
	for _, command := range []string{"rm -r out/{/}", "rm -r out/{1/.}"} {
		if got, err := line(Flags{}, bash, command, "//"); err == nil {
			t.Errorf("%s gave %s", command, got)
		}
	}
}

func TestBatchesFitABatchFile(t *testing.T) {
	template, err := Flags{Repeat: true}.Parse([]string{"npx.cmd", "tool"}, &Shell{language: bash.language})
	if err != nil {
		t.Fatal(err)
	}
	const count, cmdLine = 5000, 8191
	inputs := func(yield func([]string, error) bool) {
		for range count {
			yield([]string{"src/file.js"}, nil) // the test never stops early
		}
	}
	seen := 0
	for batch, err := range (Batch{Most: count}).Join(inputs, func() *Template { return template }) {
		if err != nil {
			t.Fatal(err)
		}
		seen += len(batch)
		if line, err := template.Line(Values{Input: batch}); err != nil || len(line) > cmdLine {
			t.Fatalf("a line of %d bytes, %v", len(line), err)
		}
	}
	if seen != count {
		t.Errorf("got %d inputs", seen)
	}
}
