package template

import "testing"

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
