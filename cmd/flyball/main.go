// Command flyball runs shell jobs with no -j to guess. See flyball --help.
package main

import (
	"os"

	"github.com/flyball-go/flyball/internal/cli"
)

func main() { os.Exit(cli.Main()) }
