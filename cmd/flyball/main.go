// Command flyball runs shell jobs with no -j to guess. See flyball --help.
package main

import (
	"os"

	"github.com/flyball-go/flyball/internal/cli"
	"github.com/flyball-go/flyball/internal/explain"
	"github.com/flyball-go/flyball/internal/queue"
	"github.com/flyball-go/flyball/internal/run"
	"github.com/flyball-go/flyball/internal/sweep"
	"github.com/flyball-go/flyball/internal/xargs"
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
