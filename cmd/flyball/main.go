// Command flyball runs shell jobs with no -j to guess. See flyball --help.
package main

import (
	"os"

	"github.com/flyball-go/flyball/cmd/flyball/internal/explain"
	"github.com/flyball-go/flyball/cmd/flyball/internal/queue"
	"github.com/flyball-go/flyball/cmd/flyball/internal/run"
	"github.com/flyball-go/flyball/cmd/flyball/internal/sweep"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/cli"
	"github.com/flyball-go/flyball/cmd/flyball/internal/xargs"
)

func main() { os.Exit(flyball()) }

func flyball() int {
	return cli.Main(
		run.Command(),
		xargs.Command(),
		queue.Command(),
		explain.Command(),
		sweep.Command(),
	)
}
