//go:build linux || darwin

package sensor

import (
	"os"
	"testing"
	"time"
)

func TestOpenFilesAreCounted(t *testing.T) {
	ReadLevels(0) // it keeps a file open, and starts the runtime's poller
	before := readDescriptors(time.Second)
	listed, _ := listDescriptors()
	for range 10 {
		f, err := os.Open(os.DevNull)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { f.Close() })
	}
	if after := readDescriptors(2 * time.Second); after.Used != before.Used+10 || after.Room != before.Room-10 {
		t.Errorf("ten files turned %+v into %+v", before, after)
	}
	if after, _ := listDescriptors(); listed != before.Used || after != listed+10 {
		t.Errorf("%d were listed and then %d, with %d open at first", listed, after, before.Used)
	}
}
