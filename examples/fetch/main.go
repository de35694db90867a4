// Fetch gets a list of URLs, from each host as fast as it allows.
//
//	go run ./examples/fetch [-o DIR] [-timeout 10m] [FILE]
//
// The list, in FILE or on standard input, has a URL on each line. Blank lines and
// those that start with # are skipped. As each URL ends, fetch prints its line's
// number, the status or "failed", the bytes and the URL, with tabs between. With -o
// it saves each body in DIR, under its line's number. A URL's password is never printed.
//
// It exits with 1 if any URL failed or had an error status, and says why on
// standard error.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/signal"
	"time"

	"github.com/flyball-go/flyball/flyhttp"
)

func main() {
	log.SetFlags(0)
	dir := flag.String("o", "", "save each body in this `directory`, under its line's number")
	timeout := flag.Duration("timeout", 10*time.Minute, "the longest that a URL may take, with its waits and retries; 0 for no limit")
	flag.Usage = func() {
		log.Print("usage: fetch [-o DIR] [-timeout DURATION] [FILE]\n\nGets the URL on each line of FILE or standard input.")
		flag.PrintDefaults()
	}
	if flag.Parse(); flag.NArg() > 1 || *timeout < 0 {
		flag.Usage()
		os.Exit(2)
	}
	f := &fetcher{
		client: &http.Client{Transport: &flyhttp.Transport{}, Timeout: *timeout},
		dir:    *dir, stdout: os.Stdout, stderr: os.Stderr,
	}
	if err := run(f, flag.Arg(0)); err != nil {
		log.Fatal("fetch: ", err)
	}
}

func run(f *fetcher, path string) error {
	var list io.Reader = os.Stdin
	if path != "" && path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		list = file
	}
	hosts, err := readList(context.Background(), list)
	if err != nil {
		return err
	}
	if len(hosts) == 0 {
		return errors.New("the list has no URLs")
	}
	if f.dir != "" {
		if err := os.MkdirAll(f.dir, 0o777); err != nil {
			return err
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := f.fetchAll(ctx, hosts); err != nil {
		return err
	}
	if f.failed > 0 {
		return fmt.Errorf("%d of %d URLs failed", f.failed, f.ended)
	}
	return nil
}
