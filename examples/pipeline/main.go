// Pipeline counts the imports of the Go files in a tree, in three stages that
// each find their own workers, buffer and batch size.
//
//	go run ./examples/pipeline DIR
//
// It prints the most imported package first, and then how each stage did on
// standard error. The busy one is the bottleneck.
package main

import (
	"cmp"
	"context"
	"fmt"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flyball-go/flyball"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: pipeline DIR")
	}
	if err := run(context.Background(), os.Args[1], os.Stdout, os.Stderr); err != nil {
		log.Fatal("pipeline: ", err)
	}
}

func run(ctx context.Context, dir string, stdout, stderr io.Writer) error {
	var monitor flyball.Monitor
	watch := flyball.WithMonitor(&monitor)
	files := flyball.Stream(goFiles(dir), read, watch, flyball.WithName("read"))
	imports := flyball.Stream(files, parse, watch, flyball.WithName("parse"))
	tallies := flyball.Batch(imports, aggregate, watch, flyball.WithName("aggregate"))

	total := map[string]int{}
	for tally, err := range tallies.All(ctx) {
		if err != nil {
			return err
		}
		for path, n := range tally {
			total[path] += n
		}
	}

	byUse := func(a, b string) int { return cmp.Or(total[b]-total[a], cmp.Compare(a, b)) }
	for _, path := range slices.SortedFunc(maps.Keys(total), byUse) {
		fmt.Fprintf(stdout, "%6d %s\n", total[path], path)
	}
	for _, stage := range monitor.Stages() {
		fmt.Fprintln(stderr, stage)
	}
	return nil
}

// goFiles skips testdata, where Go files are often broken on purpose.
func goFiles(dir string) flyball.Source[string] {
	return flyball.FromSeq2(func(yield func(string, error) bool) {
		err := filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case d.IsDir() && d.Name() == "testdata":
				return fs.SkipDir
			case d.Type().IsRegular() && filepath.Ext(path) == ".go" && !yield(path, nil):
				return fs.SkipAll
			}
			return nil
		})
		if err != nil {
			yield("", err)
		}
	})
}

type file struct {
	path string
	text []byte
}

func read(_ context.Context, path string) (file, error) {
	text, err := os.ReadFile(path)
	return file{path, text}, err
}

func parse(_ context.Context, f file) ([]string, error) {
	tree, err := parser.ParseFile(token.NewFileSet(), f.path, f.text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	var imports []string
	for _, spec := range tree.Imports {
		imports = append(imports, strings.Trim(spec.Path.Value, "\"`"))
	}
	return imports, nil
}

func aggregate(_ context.Context, files [][]string) (map[string]int, error) {
	tally := map[string]int{}
	for _, path := range slices.Concat(files...) {
		tally[path]++
	}
	return tally, nil
}
