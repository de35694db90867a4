package joblog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFailureWithNoLineEndIsNeitherRunNorPassedOver(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte(header+"7\t:\t1.0\t1.0\t0\t0\t1\t0\trm -r out"), 0o600); err != nil {
		t.Fatal(err)
	}
	if failed, err := Failed(path); err == nil || !strings.Contains(err.Error(), "job 7 has no end") {
		t.Errorf("got %v, %v", failed, err)
	}
}
