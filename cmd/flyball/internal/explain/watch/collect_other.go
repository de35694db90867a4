//go:build !unix

package watch

import "os"

// collect keeps at path the trace that a program writes to sink.
func collect(path, sink string) (finish func() error, err error) {
	return func() error {
		defer os.Remove(sink)
		return keepFile(path, sink)
	}, nil
}
