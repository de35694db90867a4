package published

import (
	"bytes"
	"os"
	"sync/atomic"

	"github.com/flyball-go/flyball/bench/workload"
)

func warmTree(string, int) error { return workload.WarmTree() }

// grep searches GOROOT from the page cache, for want of the talk's tree.
// Listing the files is not timed.
func grep(string, int) (Job, error) {
	files, err := workload.Tree()
	var matches atomic.Int64
	return loop(len(files), func(i int) error {
		data, err := os.ReadFile(files[i])
		matches.Add(int64(bytes.Count(data, []byte("context.Context"))))
		return err
	}), err
}

// allocate has only a size to go by, so a task allocates that much, touches
// each page and ends.
func allocate(bytes int) func(string, int) (Job, error) {
	return func(_ string, tasks int) (Job, error) {
		return loop(tasks, func(int) error { workload.Hold(bytes, 0); return nil }), nil
	}
}
