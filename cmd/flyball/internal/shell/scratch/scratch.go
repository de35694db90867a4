// Package scratch makes temporary files that do not outlive the process.
package scratch

import "os"

// A File is a temporary file that is gone once it is closed.
type File struct {
	*os.File
	named bool // Windows can't remove a file that is open
}

// New returns an empty File in the directory for temporary files.
func New() (*File, error) {
	f, err := os.CreateTemp("", "flyball-")
	if err != nil {
		return nil, err
	}
	return &File{f, os.Remove(f.Name()) != nil}, nil
}

// Close closes and removes f.
func (f *File) Close() error {
	err := f.File.Close()
	if f.named {
		return os.Remove(f.Name())
	}
	return err
}
