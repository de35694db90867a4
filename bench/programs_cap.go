package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	_ "github.com/jackc/pgx/v5/stdlib" // the driver
)

const (
	connectionCap, otherClients = 40, 5

	cappedRuns, cappedStatements = 20, 1000
)

// compareCapped runs backfills through database/sql, which opens as many connections as it is asked for.
func compareCapped() error {
	return withPostgres(func(ctx context.Context, url string, admin *pgx.Conn) error {
		if err := fillTable(ctx, admin); err != nil {
			return err
		}
		for range otherClients - 1 {
			other, err := pgx.Connect(ctx, url)
			if err != nil {
				return err
			}
			defer other.Close(ctx)
		}
		t := table{{"contender", "runs finished", "median time", "most connections"}}
		for _, l := range []looper{byForEach, byPool} {
			var times []float64
			most := 0
			for run := range cappedRuns {
				began := time.Now()
				connections, err := backfillOnce(l, fmt.Sprint("run ", run), url)
				if most = max(most, connections); err == nil {
					times = append(times, float64(time.Since(began)))
				}
			}
			t.add(l.name, fmt.Sprintf("%d of %d", len(times), cappedRuns), nanoseconds(median(times)), fmt.Sprint(most))
		}
		t.print(fmt.Sprintf("A backfill under a cap of %d connections, %d of them taken", connectionCap, otherClients))
		return nil
	}, fmt.Sprint("max_connections=", connectionCap))
}

func backfillOnce(l looper, name, url string) (connections int, err error) {
	db, err := sql.Open("pgx", url)
	if err != nil {
		return 0, err
	}
	db.SetMaxIdleConns(connectionCap)
	var next atomic.Int64
	err = l.loop(name, cappedStatements, func(ctx context.Context) error {
		from := next.Add(1) * backfillRange
		_, err := db.ExecContext(ctx, "UPDATE t SET note = md5(note) WHERE id >= $1 AND id < $2", from, from+backfillRange)
		return err
	})
	return db.Stats().OpenConnections, errors.Join(err, db.Close())
}
