package run

import (
	"github.com/spf13/pflag"

	"github.com/flyball-go/flyball/cmd/flyball/internal/shell"
	"github.com/flyball-go/flyball/cmd/flyball/internal/shell/inputs"
	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/getopt"
)

// options is every option of GNU parallel's manual, and ours. Parsing, help, completion
// and the lists in docs/differences.md all come from it: after a change, run
// go test -run Differences -update. Hyphens in a name need no second spelling.
func (c *config) options() []section {
	var fs pflag.FlagSet
	c.Register(&fs)
	c.inputs.Register(&fs)
	c.template.Register(&fs)
	shared, on, text, count := borrow(&fs), getopt.On, getopt.Text, shell.AtLeast(0)
	const (
		remote    = "To share jobs among machines use `flyball queue`, or put `ssh` in the command."
		transfer  = "Copy files with `rsync` in the command, or use `flyball queue` with a shared disk."
		database  = "Use `flyball queue`, which keeps jobs and their results on a server."
		semaphore = "Pipe the commands to one `flyball run`, or use `flyball queue submit` and `flyball queue work`."
		terminal  = "Use `-u -j1`, and redirect the command from `/dev/tty`."
		byKey     = "Split the input by its key first, as with `awk`, and give the files as inputs."
		cpus      = "It prints the number of CPUs that flyball may use, which counts each hardware thread."
	)
	return []section{
		{"How many at once", []option{
			shared("jobs j").differs("Without it, flyball [finds the number](jobs.md) as it runs. A file that holds the number is refused."),
			shared("max-procs P").differs("It is the same as `--jobs`."),
			shared("max-jobs").ours(),
			shared("max-slowdown").ours(),
			flag("rate=N/UNIT", c.Pool.Rate.Set, "start at most N jobs in that time, retries included, such as 10/s or 600/min").ours(),
			shared("delay").differs("`auto` is refused, since `--overload-exit` slows down for a busy server."),
			shared("memory-limit").ours(),
			shared("memfree").differs("It only delays starts, and [never kills a job](jobs.md#memory), which would lose its work."),
			flag("load=N", shell.Into(&c.Pool.MaxLoad, shell.ParseLoad), "start no job while N threads want a CPU; N is as for -j").
				differs("It needs Linux, whose count of runnable threads it reads. Those that wait for a disk are not counted."),
			flag("noswap", on(&c.Pool.NoSwap), "start no job while the machine swaps in and out").differs("It needs Linux."),
			shared("overload-exit").ours(),
			shared("record").ours(),
		}},
		{"Inputs", []option{
			shared("arg-file a"),
			shared("null 0"),
			shared("delimiter d"),
			shared("colsep C").differs("One character stands for itself, and [quotes protect it](#inputs)."),
			shared("csv"),
			flag("header=:", c.setHeader, "the first line names the columns, as in {name}; with --pipe, a number of lines").
				differs("It takes `:`, or with `--pipe` a number. A regular expression is refused."),
			flag("skip-first-line", on(&c.inputs.SkipFirst), "drop the first line of the first source"),
			flag("trim=SIDES", shell.Into(&c.inputs.Trim, inputs.ParseTrim), "trim white space from inputs on the l, r, lr or n sides"),
			shared("no-run-if-empty r"),
			shared("allow-empty").ours(),
			flag("E=WORD", text(&c.inputs.EndWord), "end a source at the line WORD"),
			flag("eof e=WORD", text(&c.inputs.EndWord), "").optional("", notFlag),
			flag("link xapply", on(&c.inputs.Link), "pair all sources, and repeat the shorter ones"),
			flag("shuf", on(&c.shuffle), "run the inputs in a random order").differs("It refuses a list that takes more than 1 GiB of memory."),
			flag("arg-sep=TEXT", text(&c.inputs.ArgSep), "write TEXT in place of :::"),
			flag("arg-file-sep=TEXT", text(&c.inputs.FileSep), "write TEXT in place of ::::"),
		}},
		{"Several inputs for a job", []option{
			flag("max-args n=N", shell.Into(&c.maxArgs, count), "give a job up to N inputs; with --pipe, N records"),
			flag("max-replace-args N=N", c.setRepeatedArgs, "as -n, and repeat the word around {} for each"),
			flag("L=N", shell.Into(&c.lines, shell.AtLeast(1)), "as -N, and a line that ends in a blank goes on; with --pipe, a record is N lines"),
			flag("max-lines l=N", c.setMaxLines, "").optional("1", isNumber),
			flag("X context-replace", c.fills(true, true), "give a job as many inputs as fit, and repeat the word around {}").
				differs("A command line takes up to 128 KiB, so jobs get [other inputs](#inputs) than in parallel. The long name is flyball's own."),
			flag("m", c.fills(false, true), "as -X, but repeat no word").differs("It has the limit of `-X`."),
			flag("xargs", c.fills(false, false), "as -m, but do not share the last inputs among jobs").differs("It has the limit of `-X`."),
			flag("max-chars s=N", shell.Into(&c.maxChars, count), "keep such a command line under N bytes").
				differs("An input that is longer by itself still runs."),
		}},
		{"Blocks of a big input", []option{
			flag("pipe spreadstdin", on(&c.pipe), "cut standard input into blocks of whole records, and feed each to a job"),
			flag("pipepart", on(&c.parts), "the same for the files of -a or ::::, which are read in place").
				differs("It takes `-L`, which parallel refuses, and keeps the rows of `--csv` whole."),
			flag("block block-size=SIZE", c.setBlock, "the size of a block; with --pipepart, -N makes N blocks for each CPU or -j").
				differs("Without it, the blocks of `--pipe` [grow with the input](inputs.md#blocks), which starts fewer jobs."),
			flag("recstart=TEXT", c.setBorder(&c.border.Start), "records start with TEXT, such as '>'"),
			flag("recend=TEXT", c.setBorder(&c.border.End), "records end with TEXT; without either, they are lines"),
			flag("regexp regex", on(&c.border.Regexp), "take those two as regular expressions").
				differs("The expressions are Go's, which have no look-around or backreferences."),
			flag("remove-rec-sep rrs", on(&c.removeBorders), "take those two out of the blocks"),
			flag("round-robin round", on(&c.roundRobin), "start one job for each CPU or -j, and deal the blocks among them").
				differs("It is refused beside `--retries` and `--resume`, since a job's blocks can't be read again."),
			flag("cat", on(&c.asFile), "put the block in a temporary file, which {} names"),
			flag("fifo", on(&c.asFIFO), "send the block through a named pipe, which {} names"),
		}},
		{"The command", []option{
			shared("replace-with I").differs("The long name is flyball's own."),
			flag("replace i=TEXT", text(&c.template.Replace), "").optional("{}", notFlag),
			flag("extensionreplace er=TEXT", c.renames("{.}"), ""),
			flag("basenamereplace bnr=TEXT", c.renames("{/}"), ""),
			flag("dirnamereplace dnr=TEXT", c.renames("{//}"), ""),
			flag("basenameextensionreplace bner=TEXT", c.renames("{/.}"), ""),
			flag("seqreplace=TEXT", c.renames("{#}"), ""),
			flag("slotreplace=TEXT", c.renames("{%}"), ""),
			flag("plus", on(&c.template.Plus), "add {..}, {+/}, {##}, {%suffix}, {#prefix}, {/old/new}, {:-default} and more").
				differs("A few of its strings [differ or are refused](#the-command)."),
			flag("rpl='NAME CODE'", c.define, "make NAME stand for {= CODE =}").differs("The code is limited as that of `{= =}` is, and the name takes no arguments."),
			shared("quote q"),
			flag("workdir wd=DIR", c.setWorkdir, "run jobs in DIR, which is made if need be, and may hold {}").
				differs("`...` is refused, since `cd \"$(mktemp -d)\"` in the command does the same."),
			flag("nice=N", c.setNice, "run jobs with their niceness raised by N").differs("It adds to flyball's own niceness, as `nice` does."),
			flag("process-slot-var=NAME", shell.Into(&c.slotVar, shell.ParseVariable), "set NAME to the job's slot, counted from 0"),
			flag("tmpdir tempdir=DIR", text(&c.tmpdir), "keep temporary files in DIR, and give it to jobs as $TMPDIR"),
		}},
		{"Output", []option{
			flag("keep-order k", on(&c.keepOrder), "print output in the order of the inputs"),
			flag("no-keep-order no-k", off(&c.keepOrder), ""),
			flag("line-buffer line-buffered lb", on(&c.lineBuffer), "print whole lines as they come"),
			flag("ungroup u", on(&c.ungroup), "let jobs write straight to the output"),
			flag("group", off(&c.ungroup, &c.lineBuffer), "print each job's output when it ends (the default)"),
			flag("tag", on(&c.tag), "put the input and a tab before each line"),
			flag("tagstring=TEXT", c.setTag, "put TEXT, which may hold {}, and a tab before each line"),
			flag("ctag", on(&c.tag), "").differs("It is `--tag`, with no colour."),
			flag("ctagstring=TEXT", c.setTag, "").differs("It is `--tagstring`, with no colour."),
			flag("results result res=NAME", text(&c.results), "keep output in the folder NAME, or in a table if it ends in .csv, .tsv or .json").
				differs("An input [stays text](run.md#results) in a path and in a cell. Cells have no tags, a resumed run adds to its table, and a job with no input has a folder of its own."),
			flag("files output-as-files", on(&c.files), "keep each job's output in a temporary file, and print its name"),
			flag("v", on(&c.verbose), "print each command before its output").differs("Given twice it prints no more, as there is no wrapper to show."),
			flag("silent", off(&c.verbose), ""),
			flag("verbose t", on(&c.trace), "print each command on standard error as it starts"),
			flag("bar progress eta", on(&c.bar), "show progress even if standard error is not a terminal; also --progress and --eta").
				differs("All three show flyball's own line, which has the count, the time left and the limit."),
			flag("dry-run dr", on(&c.dryRun), "print the commands, and run none"),
			flag("compress", on(&c.compress), "").
				differs("It has no effect, as temporary files are not compressed. Beside `--files` or a folder of `--results`, where that would show, it is refused."),
			flag("compress-program use-compress-program=PROGRAM", on(&c.compress), "").differs("It is the same as `--compress`."),
		}},
		{"Failure", []option{
			shared("retries"),
			shared("timeout").differs("A percentage is refused."),
			shared("kill-after").ours(),
			flag("halt halt-on-error=WHEN,WHY", shell.Into(&c.halt, parseHalt), "stop early: now or soon, then fail=, success= or done=N or N%"),
			flag("joblog jl=FILE", text(&c.joblog), "log ended jobs to FILE, and keep an earlier log as FILE~; +FILE appends").
				differs("It [loses no earlier log](#output-and-the-job-log)."),
			flag("resume", on(&c.resume), "skip the jobs that are in the log, or in the folder of --results").
				differs("Jobs are [matched by their commands](run.md#resuming), so a changed list skips no work."),
			flag("resume-failed", on(&c.resumeFailed), "skip the jobs that have succeeded in the log").differs("It matches as `--resume` does, and needs `--joblog`."),
			flag("retry-failed", on(&c.retryFailed), "run the log's failed commands again, and no others").
				differs("It refuses jobs of `--pipe` and a `--workdir` or `--results` with `{}`, since the log holds neither blocks nor inputs."),
		}},
		{"Other", []option{
			flag("plain", on(&c.plain), "do not read $PARALLEL"),
			flag("help h", getopt.Final(&c.help), "show this page").differs("It shows flyball's own page."),
			flag("version V", c.answers(version), "show the version").differs("It names flyball, and then the version of parallel that it follows."),
			flag("minversion=DATE", c.needsVersion, ""),
			flag("citation bibtex", c.answers(noCitation), "").differs("It says that there is no notice to silence, and asks nothing."),
			flag("number-of-threads", c.answers(cpuCount), ""),
			flag("number-of-cores number-of-cpus", c.answers(cpuCount), "").differs(cpus),
		}},
		{"", []option{
			ignored("will-cite no-notice nn", "There is no notice."),
			ignored("gnu", "There is no other mode."),
			ignored("env=NAME", "Jobs run here, and get the whole environment."),
			ignored("decompress-program use-decompress-program=PROGRAM", "Nothing is compressed."),
			ignored("color colour color-failed colour-failed cf", "Output is never coloured."),
			ignored("total-jobs total=N", "The inputs are counted."),
			ignored("use-cores-instead-of-threads use-sockets-instead-of-threads use-cpus-instead-of-cores", "`-j` always counts hardware threads."),

			refused("sshlogin S sshloginfile slf ssh ssh-delay controlmaster M filter-hosts hostgroups hgrp onall nonall", remote),
			refused("basefile bf transfer transferfile tf return trc cleanup rsync-opts", transfer),
			refused("sql sql-master sql-worker sql-and-worker", database),
			refused("semaphore semaphore-name id semaphore-timeout st fg bg wait", semaphore),
			refused("tty open-tty o", terminal),
			refused("interactive p", "Use `--dry-run` to see the commands first."),
			refused("tmux tmuxpane latest-line ll", "Use `--line-buffer --tag` to watch jobs as they run."),
			refused("group-by shard bin", byKey),
			refused("tee", "Save the input in a file, and redirect each command from it."),
			refused("block-timeout bt", "Use `-N` to start a job after fewer records."),
			refused("filter", "Test the input in the command, as in `test {} -gt 5 || exit 0; ...`."),
			refused("parens", "Write `{= =}`, or name a substitution with `--rpl`."),
			refused("template tmpl", "Fill in the file with `sed` or `envsubst` in the command."),
			refused("limit", "Use `--load`, `--memfree` or `--overload-exit`."),
			refused("memsuspend", "Use `--memory-limit`. Without `-j`, jobs are paused when memory runs short."),
			refused("term-seq", "Use `--kill-after`, which sets the time from SIGTERM to SIGKILL."),
			refused("exit x show-limits max-line-length-allowed", "A command line takes up to 128 KiB, or what `-s` says."),
			refused("number-of-sockets", "Use `lscpu`."),
			refused("profile J", "Put the options in `$PARALLEL`."),
			refused("record-env session _parset", "Export variables and functions, which jobs then get, and read results with `mapfile`."),
			refused("shebang hashbang shebang-wrap", "Write a shell script that calls `flyball run`."),
			refused("shell-quote", "Use `printf %q`."),
			refused("shell-completion", "Use `flyball completion`."),
			refused("embed", "Ship flyball beside the script. It is one file."),
		}},
	}
}
