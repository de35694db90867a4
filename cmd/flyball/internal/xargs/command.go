// Package xargs is flyball xargs. It follows GNU xargs 4.9, and
// docs/differences.md lists the differences.
//
// A splitter cuts the input into items, a builder packs those into command
// lines, and a runner starts each in a slot of a proc.Pool.
package xargs

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/cli"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/getopt"
)

const about = `Run COMMAND (echo by default) with arguments read from the input, as GNU xargs does.
No shell is involved.

With -n, -L or -I and no -P, flyball finds how many commands to run at once, and
prints their output whole and in the order of the input. Give -P1 where commands
must not overlap. With none of the four, commands run one at a time.

Exit status: 123 if a command failed, 124 if one exited with 255, 125 if one was
killed, 126 if COMMAND can't be run, 127 if it is not found, 1 for any other error.`

const examples = `  find . -name '*.log' -print0 | flyball xargs -0 -n1 gzip
  flyball xargs -a urls.txt -n1 --max-jobs 50 --bar curl -sSO
  ls *.wav | flyball xargs -I{} --memory-limit 4G flac -s {}`

// Command returns the verb.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "xargs [OPTION]... [COMMAND [ARG]...]",
		Short:   "Run a command on items of input, as xargs does, with no -P to guess",
		Long:    about,
		Example: examples,
		RunE:    execute,
	}
	getopt.Describe(cmd, getopt.Section{Title: "Options", Options: new(config).options()})
	return cmd
}

func execute(cmd *cobra.Command, args []string) error {
	c, err := parse(args, func(format string, a ...any) {
		fmt.Fprintf(os.Stderr, "%s: %s\n", cmd.CommandPath(), fmt.Sprintf(format, a...))
	})
	switch {
	case err != nil:
		return cli.Usage(cmd, err)
	case c.help:
		return cmd.Help()
	case c.version:
		_, err := fmt.Println("flyball", cli.Version())
		return err
	}
	return run(cmd.Context(), c)
}
