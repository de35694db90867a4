package page

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// CheckPath returns an error if a page can't be written at path, or would overwrite
// something else, as when a forgotten name makes --html take a log's. It changes nothing.
func CheckPath(path string) error {
	info, missing := os.Stat(path)
	if missing == nil && info.Mode().IsRegular() && info.Size() > 0 && !isPage(path) {
		return fmt.Errorf("%s exists and is not a page, so it will not be overwritten", path)
	}
	if missing == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil // opening a pipe would wait for its reader
	}
	_, missing = os.Lstat(path) // a link to nothing is not ours to remove
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	err = f.Close()
	if missing != nil {
		return os.Remove(path)
	}
	return err
}

func isPage(path string) bool {
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".html" || ext == ".htm" {
		return true
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	const doctype = "<!doctype html"
	head := make([]byte, len(doctype))
	_, err = io.ReadFull(f, head)
	return err == nil && strings.EqualFold(string(head), doctype)
}
