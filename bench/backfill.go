package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const backfillUsage = `go run . backfill [flags]

Starts a PostgreSQL on loopback, and times a client's queries while another process
rewrites a column of the same table, 200 rows to a statement. It takes about a minute.`

const (
	backfillChildName = "backfill-child"

	backfillRows  = 400_000
	backfillRange = 200 // rows in a statement of the backfill
	clientRange   = 5000
	clientPause   = 10 * time.Millisecond
)

func backfillCommand(args []string) error {
	fs := newFlags(backfillUsage)
	length := fs.duration("time", 15*time.Second, time.Second, time.Hour, "how long each run lasts")
	fs.parse(args)
	return withPostgres(func(ctx context.Context, url string, client *pgx.Conn) error {
		return compareBackfills(ctx, url, client, *length)
	})
}

func compareBackfills(ctx context.Context, url string, client *pgx.Conn, length time.Duration) error {
	t := table{{"backfill", "rows a second", "client's median", "client's p99"}}
	measure := func(name string, backfill func() (int64, error)) error {
		if err := fillTable(ctx, client); err != nil {
			return err
		}
		var statements int64
		ended := make(chan error, 1)
		go func() {
			var err error
			statements, err = backfill()
			ended <- err
		}()
		took, err := timeQueries(ctx, client, length)
		err = errors.Join(err, <-ended)
		rate := float64(statements*backfillRange) / length.Seconds()
		t.add(name, number("%.0f", rate), nanoseconds(median(took)), nanoseconds(quantile(took, 0.99)))
		return err
	}
	if err := measure("none", func() (int64, error) { return 0, nil }); err != nil {
		return err
	}
	for _, limit := range []int{0, 2, guessedPool} {
		n := neighbour{URL: url, Limit: limit, Length: length}
		if err := measure(n.name(), func() (int64, error) { return n.spawn(backfillChildName) }); err != nil {
			return err
		}
	}
	t.print("A backfill beside a client")
	return nil
}

func fillTable(ctx context.Context, db *pgx.Conn) error {
	create := fmt.Sprintf(`DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY, note text);
		INSERT INTO t SELECT i, md5(i::text) FROM generate_series(0, %d) i`, backfillRows-1)
	for _, statement := range []string{create, "VACUUM ANALYZE t", "CHECKPOINT"} {
		if _, err := db.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// timeQueries returns the nanoseconds that each of the client's queries took.
func timeQueries(ctx context.Context, db *pgx.Conn, length time.Duration) (took []float64, _ error) {
	for start := time.Now(); time.Since(start) < length; time.Sleep(clientPause) {
		from, sent := rand.N(backfillRows-clientRange), time.Now()
		if _, err := db.Exec(ctx, "SELECT max(note) FROM t WHERE id >= $1 AND id < $2", from, from+clientRange); err != nil {
			return took, err
		}
		took = append(took, float64(time.Since(sent)))
	}
	return took, nil
}

func backfillChild(n neighbour) (int64, error) {
	ctx := context.Background()
	db, err := pgxpool.New(ctx, n.URL+"&pool_max_conns=90")
	if err != nil {
		return 0, err
	}
	defer db.Close()
	var started atomic.Int64
	err = n.repeat(func() error {
		from := started.Add(1) * backfillRange % backfillRows
		_, err := db.Exec(ctx, "UPDATE t SET note = md5(note) WHERE id >= $1 AND id < $2", from, from+backfillRange)
		return err
	})
	return started.Load(), err
}
