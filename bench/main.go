// Command bench scores flyball and its peers against the best fixed limit.
//
// Goodput is successes a second, start-up included, times the share of attempts
// that succeeded. A score is goodput over that of the best fixed limit, which a
// sweep finds and which is then run again, taking turns with the contenders.
// The knee is the smallest fixed limit within 5% of the best. Each run has a
// process of its own, and scores 0 if it passes 3 GiB or stops early.
//
// Usage:
//
//	go run . [flags]            the workload families (-quick takes about two minutes)
//	go run . explain [flags]    flyball explain on a log of 1 GB
//	go run . fleet [flags]      workers that share a queue
//	go run . grain [flags]      small work, pipelines and batches
//	go run . memory [flags]     4 MiB tasks under a memory limit
//	go run . nginx [flags]      a client of nginx with limit_conn and limit_req
//	go run . plots [flags]      the pictures in the docs
//	go run . postgres [flags]   a bulk load into PostgreSQL
//	go run . published [flags]  the published experiments, rerun
//	go run . shed [flags]       a server offered three times its capacity
//	go run . shell [flags]      the command beside xargs and GNU parallel
//	go run . short [flags]      the latency of small loops
//	go run . sim -json file     saved scores beside the simulator's
//	go run . soak [flags]       a long search for leaks
//
// Each takes -help. Tables go to standard output, progress to standard error.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
)

func main() {
	log.SetFlags(0)
	if err := dispatch(os.Args[1:]); err != nil {
		log.Fatal("bench: ", err)
	}
}

func dispatch(args []string) error {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return familiesCommand(args)
	}
	switch args[0] {
	case "explain":
		return explainCommand(args[1:])
	case "fleet":
		return fleetCommand(args[1:])
	case "grain":
		return grainCommand(args[1:])
	case "memory":
		return memoryCommand(args[1:])
	case "nginx":
		return nginxCommand(args[1:])
	case "plots":
		return plotsCommand(args[1:])
	case "postgres":
		return postgresCommand(args[1:])
	case "published":
		return publishedCommand(args[1:])
	case "sim":
		return simCommand(args[1:])
	case "shed":
		return shedCommand(args[1:])
	case "shell":
		return shellCommand(args[1:])
	case "short":
		return shortCommand(args[1:])
	case "soak":
		return soakCommand(args[1:])
	case childCommandName:
		return childCommand()
	case shedChildName:
		return shedChild(args[1:])
	case hogChildName:
		return hogChild()
	case publishedChildName:
		return answer(publishedChild)
	case streamChildName:
		return answer(streamChild)
	}
	return fmt.Errorf("unknown command %q: want explain, fleet, grain, memory, nginx, plots, published, shed, shell, short, sim or soak", args[0])
}

// parseFlags parses args, and puts usage at the top of -help.
func parseFlags(fs *flag.FlagSet, args []string, usage string) error {
	fs.Usage = func() {
		log.Printf("Usage: %s\n\nFlags:", usage)
		fs.PrintDefaults()
	}
	if err := fs.Parse(args); err != nil {
		return err
	}
	if fs.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q", fs.Arg(0))
	}
	if os.Getenv("FLYBALL_LIMIT") != "" {
		log.Print("warning: FLYBALL_LIMIT is set, so flyball will not tune itself")
	}
	return nil
}
