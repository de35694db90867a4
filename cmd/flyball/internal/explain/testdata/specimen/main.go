// Specimen is a program with a known limit, for flyball explain to find.
//
//	specimen [-for 1s] [-trace FILE] [-pprof] [-chatty] KIND
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	_ "net/http/pprof"
	"os"
	"runtime/trace"
	"time"
)

var kinds = map[string]func(context.Context){
	"cpu": cpu, "pool": pool, "serial": serial, "gc": garbage, "sleep": sleep, "http": web, "threads": threads,
	"channel": channel, "lines": lines, "batches": batches, "producer": producer, "funnel": funnel,
	"mutex": mutex, "pair": pair, "counter": counter, "tally": tally,
	"loop": loop, "memory": memory, "dependency": dependency, "refusals": refusals, "capped": capped, "trickle": trickle,
	"pipeline": pipeline(0, 4*time.Millisecond, 0), "source": pipeline(5*time.Millisecond, 0, 0), "consumer": pipeline(0, 0, 2*time.Millisecond),
}

var length = flag.Duration("for", time.Second, "how long to run")

func main() {
	serve := flag.Bool("pprof", false, "serve net/http/pprof on loopback, and print its address")
	tracePath := flag.String("trace", "", "write an execution trace")
	chatty := flag.Bool("chatty", false, "write numbered lines to standard error, and their count to standard output")
	flag.Parse()
	if *tracePath != "" {
		f, err := os.Create(*tracePath)
		if err == nil {
			err = trace.Start(f)
		}
		if err != nil {
			log.Fatal(err)
		}
		defer trace.Stop()
	}
	if *serve {
		fmt.Println(httptest.NewServer(http.DefaultServeMux).URL)
	}
	ctx, cancel := context.WithTimeout(context.Background(), *length)
	defer cancel()
	background()
	if !*chatty {
		kinds[flag.Arg(0)](ctx)
		return
	}
	go kinds[flag.Arg(0)](ctx)
	n := 0
	for ; ctx.Err() == nil; n++ {
		fmt.Fprintf(os.Stderr, "%d says gc 1 is fine\n", n)
	}
	fmt.Println(n)
}

// background starts the idle goroutines that any real program has.
func background() {
	never := make(chan int)
	for range 20 {
		go func() { <-never }()
	}
	for range 3 {
		go func() {
			for range time.Tick(100 * time.Millisecond) {
			}
		}()
	}
}
