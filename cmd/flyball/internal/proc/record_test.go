package proc

import (
	"os"
	"path/filepath"
	"testing"
)

func TestResetEmptiesOnlyRecordings(t *testing.T) {
	for text, want := range map[string]string{"": "", `{"flyball":1}`: "", "my thesis": "my thesis"} {
		path := filepath.Join(t.TempDir(), "r")
		_ = os.WriteFile(path, []byte(text), 0o666)
		err := resetRecording(path)
		if left, _ := os.ReadFile(path); string(left) != want || (err == nil) != (want == "") {
			t.Errorf("%q became %q: %v", text, left, err)
		}
	}
}
