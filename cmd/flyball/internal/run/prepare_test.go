package run

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWorkdirAboveALink(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "real", "here"), filepath.Join(dir, "link")
	if err := os.MkdirAll(target, 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, link); err != nil {
		t.Skip("it needs links:", err)
	}
	cmd := ours(t, link, words("--workdir ../out touch ::: a")...)
	cmd.Env = append(cmd.Env, "PWD="+link)
	got := finish(t, cmd, "")
	if _, err := os.Stat(filepath.Join(dir, "real", "out", "a")); err != nil {
		t.Errorf("%v: got %#v", err, got)
	}
}
