// Command flyball runs shell jobs with no -j to guess. See flyball --help.
package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flyball-go/flyball/cmd/flyball/internal/explain"
	"github.com/flyball-go/flyball/cmd/flyball/internal/queue"
	"github.com/flyball-go/flyball/cmd/flyball/internal/run"
	"github.com/flyball-go/flyball/cmd/flyball/internal/sweep"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/cli"
	"github.com/flyball-go/flyball/cmd/flyball/internal/xargs"
)

func main() { os.Exit(flyball()) }

func flyball() int {
	os.Args = withVerb(os.Args)
	return cli.Main(
		run.Command(),
		xargs.Command(),
		queue.Command(),
		explain.Command(),
		sweep.Command(),
	)
}

// withVerb makes a link that is named after a tool stand for the verb that replaces it.
func withVerb(args []string) []string {
	verbs := map[string]string{"parallel": "run", "xargs": "xargs"}
	if verb, ok := verbs[strings.TrimSuffix(filepath.Base(args[0]), ".exe")]; ok {
		return slices.Insert(args, 1, verb)
	}
	return args
}
