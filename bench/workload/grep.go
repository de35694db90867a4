package workload

import (
	"bytes"
	"fmt"
	"go/build"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync/atomic"
)

// WarmTree reads the files that Grep and Scan search, so that the first
// contender does not fill the page cache for the rest.
func WarmTree() error {
	files, err := Tree()
	if err != nil {
		return err
	}
	for _, file := range files {
		if _, err := os.ReadFile(file); err != nil {
			return err
		}
	}
	return nil
}

// Tree lists the files of the Go source tree.
func Tree() ([]string, error) {
	root, err := filepath.EvalSymlinks(filepath.Join(build.Default.GOROOT, "src"))
	if err != nil {
		return nil, fmt.Errorf("finding the Go source tree (is GOROOT set?): %w", err)
	}
	var files []string
	err = filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			files = append(files, path)
		}
		return err
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("no files in %s", root)
	}
	return files, err
}

func newGrep(seed int) (Task, error) {
	files, err := Tree()
	if err != nil {
		return nil, err
	}
	// In tree order a short run would meet only one directory's file sizes.
	r := rand.New(rand.NewPCG(uint64(seed), 0))
	r.Shuffle(len(files), func(a, b int) { files[a], files[b] = files[b], files[a] })

	var next, matches atomic.Int64
	return func() error {
		data, err := os.ReadFile(files[next.Add(1)%int64(len(files))])
		matches.Add(int64(bytes.Count(data, []byte("context.Context"))))
		return err
	}, nil
}
