package explain

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/flyball-go/flyball/cmd/flyball/internal/explain/verdict"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/cli"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/page"
)

type options struct {
	json  bool
	html  string
	probe string
}

// Command returns the verb.
func Command() *cobra.Command {
	var o options
	verb := &cobra.Command{
		Use:   "explain [flags] FILE... | ADDRESS | -- COMMAND...",
		Short: "Say what holds a Go program back, from its logs, trace or recording",
		Long: `Say what holds a Go program back, with the figures behind that and what to try.
The program need not use flyball.

Each FILE is a recording (FLYBALL_RECORD=file), a log with the lines of
GODEBUG=schedtrace=100,gctrace=1 anywhere in it, or an execution trace, and may
be in gzip. With no FILE, or -, it reads standard input.

Given the http ADDRESS of a program that serves net/http/pprof, it takes a trace
of 3 seconds. End the address with ?seconds=10 for another length.

After --, it runs COMMAND with the log and the recording switched on, and exits
with its code. It also takes a trace if COMMAND is go test or a test binary.

The verdicts:

  cpu-bound         the processors are full
  gc-bound          the garbage collector takes much of their time
  waiting           processors are idle
  threads           blocking calls pile up threads
  contended         time goes on channels or locks (needs a trace)
  memory-bound      memory has no room for more tasks (needs a recording)
  dependency-bound  what the tasks call can take no more (needs a recording)
  starved           work arrives too slowly (needs a recording)
  unknown           there is too little evidence`,
		Example: `  flyball explain -- ./server -load test.json
  flyball explain --html why.html -- go run ./cmd/import
  kubectl logs my-pod | flyball explain
  flyball explain -- go test -run '^$' -bench Import
  flyball explain http://localhost:6060`,
		DisableFlagsInUseLine: true,
		RunE: func(verb *cobra.Command, args []string) error {
			if err := o.check(verb.ArgsLenAtDash(), args); err != nil {
				return cli.Usage(verb, err)
			}
			switch {
			case o.probe != "":
				return probe(o.probe, args)
			case verb.ArgsLenAtDash() == 0:
				return o.command(args)
			case len(args) == 0:
				args = []string{"-"}
			}
			report, timeline, err := Files(args...)
			if err != nil {
				return err
			}
			for i, arg := range args {
				args[i] = shown(arg)
			}
			return o.print(strings.Join(args, " "), report, timeline)
		},
	}
	flags := verb.Flags()
	flags.BoolVar(&o.json, "json", false, "print one JSON object; a command's own output goes to standard error")
	flags.StringVar(&o.html, "html", "", "also write a page with the timeline to `FILE`")
	flags.StringVar(&o.probe, "probe", "", "keep a program's evidence in this directory, for the go tool's -exec")
	flags.Lookup("probe").Hidden = true
	return verb
}

func (o *options) check(dash int, args []string) error {
	switch {
	case dash > 0:
		return errors.New("give files, or a command after --, but not both")
	case dash == 0 && len(args) == 0, o.probe != "" && len(args) == 0:
		return errors.New("a command must follow --")
	case len(args) == 0 && term.IsTerminal(int(os.Stdin.Fd())):
		return errors.New("give a file, an address, or a command after --")
	case o.html == "":
		return nil
	}
	if err := page.CheckPath(o.html); err != nil {
		return fmt.Errorf("--html: %w", err)
	}
	return nil
}

func (o *options) print(title string, r verdict.Report, t page.Timeline) (err error) {
	if o.json {
		out := json.NewEncoder(os.Stdout)
		out.SetIndent("", "  ")
		out.SetEscapeHTML(false)
		err = out.Encode(r)
	} else {
		_, err = fmt.Print(r)
	}
	if err != nil || o.html == "" {
		return err
	}
	p := page.Page{Title: title, Verdict: r.Headline(), Lines: r.Lines()}
	if len(t.Panels) > 0 {
		p.Timelines = []page.Timeline{t}
	}
	return page.WriteFile(o.html, p)
}
