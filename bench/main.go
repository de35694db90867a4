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
//	go run . backfill [flags]   a backfill beside another client of PostgreSQL
//	go run . explain [flags]    flyball explain on a log of 1 GB
//	go run . fleet [flags]      workers that share a queue
//	go run . grain [flags]      small work, pipelines and batches
//	go run . guards [flags]     programs that could run out of memory, descriptors or threads
//	go run . memory [flags]     4 MiB tasks under a memory limit
//	go run . nginx [flags]      a client of nginx with limit_conn and limit_req
//	go run . pipe [flags]       --pipe and --pipepart beside GNU parallel
//	go run . postgres [flags]   a bulk load into PostgreSQL
//	go run . programs [flags]   a handler, a crawl and a backfill, beside a pool of 32
//	go run . published [flags]  the published experiments, rerun
//	go run . replicas [flags]   processes that share one server
//	go run . shed [flags]       servers under overload, and short of nothing
//	go run . shell [flags]      the command beside xargs and GNU parallel
//	go run . short [flags]      the latency of small loops
//	go run . soak [flags]       a long search for leaks
//
// Each takes -help. Tables go to standard output, progress to standard error.
package main

import (
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strings"
)

var commands = map[string]func(args []string) error{
	"backfill":  backfillCommand,
	"explain":   explainCommand,
	"fleet":     fleetCommand,
	"grain":     grainCommand,
	"guards":    guardsCommand,
	"memory":    memoryCommand,
	"nginx":     nginxCommand,
	"pipe":      pipeCommand,
	"postgres":  postgresCommand,
	"programs":  programsCommand,
	"published": publishedCommand,
	"replicas":  replicasCommand,
	"shed":      shedCommand,
	"shell":     shellCommand,
	"short":     shortCommand,
	"soak":      soakCommand,
}

// children are the commands that this program runs for itself.
var children = map[string]func(args []string) error{
	backfillChildName:  answer(backfillChild),
	childCommandName:   childCommand,
	guardsChildName:    answer(guardsChild),
	hogChildName:       hogChild,
	publishedChildName: answer(publishedChild),
	replicaChildName:   answer(replicaChild),
	shedChildName:      shedChild,
	streamChildName:    answer(streamChild),
}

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
	if run, ok := children[args[0]]; ok {
		return run(args[1:])
	}
	if run, ok := commands[args[0]]; ok {
		return run(args[1:])
	}
	return fmt.Errorf("unknown command %q: want one of %v", args[0], slices.Sorted(maps.Keys(commands)))
}
