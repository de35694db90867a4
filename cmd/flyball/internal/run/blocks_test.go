package run

import (
	"os"
	"strings"
	"testing"
)

func TestBlocksReachTheirJobs(t *testing.T) {
	text := strings.Repeat("0123456789abcde\n", 1<<16) // more than a pipe holds
	for args, want := range map[string]result{
		"-k --pipepart -a in --block 700K cat":                                 {text, "", 0},
		"-k --pipepart -a in --block 700K head~-c2":                            {"0101", "", 0},
		"-k --pipepart -a in --block 600K -L3 wc~-l|xargs":                     {"38400\n27136\n", "", 0},
		"-k --pipepart -a in --block 1M --retries 2 cat;test~-e~t||!~touch~t":  {text, "", 0},
		"-k --pipepart -a in --block 99K --regexp --recstart ^0 head~-c1":      {"00000000000", "", 0},
		"-k --pipepart -a in --block 600K --plus echo~{#}/{##}":                {"1/2\n2/2\n", "", 0},
		"-j1 --pipepart -a in --block 1M --cat :>in;wc~-c<{}|xargs":            {"1048576\n", "", 0},
		"-j1 --pipepart -a in --block 1M :>in;cat~>/dev/null":                  {"", "in has shrunk", 1},
		"-k --fifo --block 700K cat":                                           {text, "", 0},
		"-k --fifo --block 700K echo~{#}~#{}":                                  {"1\n2\n", "", 0},
		"-k --fifo --block 700K head~-c2":                                      {"0101", "", 0},
		"-k -j2 --pipe --round-robin --block 64K wc~-c|xargs":                  {"524288\n524288\n", "", 0},
		"-k -j2 --pipe --round-robin --block 64K test~{#}~=~1||cat~>/dev/null": {"", "", 0},
		"-k -j2 --pipe --round-robin --block 64K --dry-run cat":                {"cat\ncat\n", "", 0},
		"-j2 --pipe --round-robin --block 64K true":                            {"", "every job has stopped reading", 255},
	} {
		t.Run(args, func(t *testing.T) {
			t.Parallel()
			dir, tmp := t.TempDir(), t.TempDir()
			write(t, dir, "in", text)
			got := finish(t, ours(t, dir, append([]string{"--tmpdir", tmp}, words(args)...)...), text)
			if got.stdout != want.stdout || got.code != want.code || !strings.Contains(got.stderr, want.stderr) {
				t.Errorf("got %.60q, %q and code %d", got.stdout, got.stderr, got.code)
			}
			if left, _ := os.ReadDir(tmp); len(left) > 0 {
				t.Errorf("it left %v", left)
			}
		})
	}
}

func TestRoundRobinEndsWhenOnlyOneJobCanRun(t *testing.T) {
	cmd := ours(t, "", words("-j3 --pipe --round-robin -N1 cat")...)
	cmd.Env = append(cmd.Env, "MAKEFLAGS=-j2 --jobserver-auth=97,98") // which is closed
	if got := finish(t, cmd, "1\n2\n3\n4\n5\n"); sortLines(got.stdout) != "1\n2\n3\n4\n5\n" || got.code != 0 {
		t.Errorf("got %#v", got)
	}
}

func TestBlocksGrowOnlyWhereNoneIsAskedFor(t *testing.T) {
	const huge = 1 << 40
	if size := new(config).blockSize(0); size(0) != firstBlock || size(32<<20) != firstBlock || size(huge) != largestBlock {
		t.Errorf("got %d, %d and %d", size(0), size(32<<20), size(huge))
	}
	for _, c := range []config{{block: firstBlock}, {joblog: "log"}} {
		if got := c.blockSize(0)(huge); got != firstBlock {
			t.Errorf("got %d", got)
		}
	}
}

func TestResumeOfPartsRefusesAnotherFile(t *testing.T) {
	dir, args := t.TempDir(), words("-k --pipepart -a in --block 1 --joblog log --resume cat")
	for _, step := range []struct {
		text string
		want result
	}{{"a\nb\n", result{"a\nb\n", "", 0}}, {"a\nb\nc\n", result{"c\n", "", 0}}, {"a\nx\nc\n", result{"", "block 2 is not", 255}}} {
		write(t, dir, "in", step.text)
		if got := finish(t, ours(t, dir, args...), ""); got.stdout != step.want.stdout || got.code != step.want.code || !strings.Contains(got.stderr, step.want.stderr) {
			t.Errorf("%q gave %#v", step.text, got)
		}
	}
}

func TestAByteOrderMarkIsNoRecord(t *testing.T) {
	got := finish(t, ours(t, "", words("-k --pipe --recstart > -N1 echo~{#};cat")...), "\ufeff>a\r\n>b\r\n")
	if got != (result{"1\n\ufeff>a\r\n2\n>b\r\n", "", 0}) {
		t.Errorf("got %#v", got)
	}
}

func TestHaltDecidesTheStatusOfRoundRobin(t *testing.T) {
	for args, want := range map[string]int{"now,fail=1 exit~3": 3, "now,success=1 true": 0, "now,fail=1 true": 255} {
		cmd := ours(t, "", words("--pipe --round-robin -j1 --block 1k --halt "+args)...)
		if got := finish(t, cmd, strings.Repeat("a\n", 1<<20)); got.code != want {
			t.Errorf("%s gave %#v", args, got)
		}
	}
}
