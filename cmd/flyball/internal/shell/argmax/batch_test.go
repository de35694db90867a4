package argmax

import "testing"

func TestWhichFilesAreBatchFiles(t *testing.T) {
	for name, want := range map[string]bool{
		`C:\nodejs\npx.cmd`: true, "A.BAT": true, "a.cmd. .": true,
		"a.exe": false, "cmd": false, `tools.cmd\a`: false, "a.cmd.exe": false, "": false,
	} {
		if got := isBatchFile(name); got != want {
			t.Errorf("%q: got %v", name, got)
		}
	}
}

func TestBatchFilesGetOnlyTextInShortLines(t *testing.T) {
	batch, other := Program{Batch: true}, Program{}
	for _, arg := range []string{"a&calc", "%PATH%", "!x!", `a"b`, "a|b", "a>b", "a<b", "a^b", "(a", "a)", "a\nb", "a\rb"} {
		if args := []string{"npx", arg}; batch.Check(args) == nil || other.Check(args) != nil {
			t.Errorf("%q: got %v and %v", arg, batch.Check(args), other.Check(args))
		}
	}
	if err := batch.Check([]string{"npx", `C:\my files\it's-é.txt`, "--a=b"}); err != nil {
		t.Error(err)
	}
	if batch.Limit() >= 8191 || other.Limit() != Limit() {
		t.Errorf("the limits are %d and %d", batch.Limit(), other.Limit())
	}
}
