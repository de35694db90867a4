// Package run is flyball run, which takes GNU parallel's commands.
package run

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/cli"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/exit"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/getopt"
)

// Command returns the verb.
func Command() *cobra.Command {
	verb := &cobra.Command{
		Use:   "run [flags] [COMMAND...] [::: INPUT... | :::: FILE...]...",
		Short: "Run a command for each input, as GNU parallel does",
		Long: `Run a command for each input, as GNU parallel does. With no -j, the number of
jobs at once adapts to the machine and the work.

Inputs follow :::, or are the lines of the files after :::: or of standard
input. Several sources give every combination; :::+ and ::::+ pair a source with
the one before it. With no command, each input is a command.

In the command these are replaced, and quoted so that an input stays text:

  {}    the input, added at the end if the command has none of these
  {.}   without its extension     {/}   its base name      {/.}  both
  {//}  its directory             {#}   the job's number   {%}   its slot
  {2}   the second source or column; also {2.}, {2/}, {-1} and so on
  {= s/old/new/ =}   the input after a substitution

Options are read from $PARALLEL first. A link to flyball that is named parallel
is this command.

The exit code is the number of jobs that failed (101 for more than 100), or 255
for any other error.`,
		Example: `  flyball run gzip ::: *.log
  flyball run 'convert {} {.}.png' ::: *.jpg
  flyball run -k --tag ./simulate ::: small large ::: 1 2 3
  find . -name '*.c' -print0 | flyball run -0 -X grep -Hn TODO
  flyball run --joblog done.log --resume --retries 3 curl -fsSO :::: urls.txt
  flyball run --pipe --block 10M -k gzip < big > big.gz
  flyball run --pipepart -a reads.fa --recstart '>' ./align`,
		RunE: execute,
	}
	_, help := parser(new(config).options())
	getopt.Describe(verb, help...)
	return verb
}

func execute(verb *cobra.Command, args []string) error {
	c, operands, err := parse(args)
	switch {
	case err != nil:
	case c.help:
		return verb.Help()
	case c.answer != "":
		_, err := fmt.Println(c.answer)
		return exit.OrTrouble(err)
	default:
		err = c.settle()
	}
	if err != nil {
		return &exit.Error{Code: exit.Trouble, Err: cli.Usage(verb, err)}
	}
	return exit.OrTrouble(run(verb.Context(), c, operands))
}
