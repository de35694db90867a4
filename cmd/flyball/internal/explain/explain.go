// Package explain is flyball explain, which says what holds a Go program back.
//
// Package evidence reads, verdict judges, and watch runs a command.
package explain

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"

	"github.com/flyball-go/flyball/cmd/flyball/internal/evidence"
	"github.com/flyball-go/flyball/cmd/flyball/internal/explain/verdict"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/page"
)

// Files reads recordings, logs and execution traces as evidence on one program, and
// returns the verdict and the timeline. The path "-" is standard input, and an http
// address is a program to take a trace from. If no file has any evidence, the error
// is [evidence.ErrNothing].
func Files(paths ...string) (verdict.Report, page.Timeline, error) {
	var e evidence.Evidence
	if err := readAll(&e, paths); err != nil {
		return verdict.Report{}, page.Timeline{}, err
	}
	return verdict.Of(&e), e.Timeline(), nil
}

func readAll(e *evidence.Evidence, paths []string) error {
	empty := 0
	for _, path := range paths {
		name, err := read(e, path)
		if errors.Is(err, evidence.ErrNothing) {
			empty++
			if empty < len(paths) {
				e.Note("%s has nothing to explain.", name)
				continue
			}
			if empty > 1 {
				name = fmt.Sprintf("in all %d files", empty)
			}
		}
		if _, named := errors.AsType[*fs.PathError](err); named {
			return err
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func read(e *evidence.Evidence, path string) (name string, err error) {
	if path == "-" {
		return "standard input", e.Read("standard input", os.Stdin)
	}
	if isAddress(path) {
		return shown(path), readAddress(e, path)
	}
	err = e.ReadFile(path)
	if _, port, _ := net.SplitHostPort(path); errors.Is(err, fs.ErrNotExist) && port != "" && strings.Trim(port, "0123456789") == "" {
		err = fmt.Errorf("%w; an address starts with http://", err)
	}
	return path, err
}
