package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/bench/hand"
	"github.com/flyball-go/flyball/bench/internal/postgres"
)

const postgresUsage = `go run . postgres [flags]

Loads rows into a PostgreSQL that it starts on loopback, with Batch and with the
best fixed batch size and workers. It takes about two minutes.`

// A load is a way to store a batch in one transaction.
type load struct {
	name  string
	rows  int
	store func(ctx context.Context, db *pgxpool.Pool, ids []int) error
}

const note = "the quick brown fox jumps over the lazy dog, and back again"

var loads = []load{
	{"COPY", 1_500_000, func(ctx context.Context, db *pgxpool.Pool, ids []int) error {
		rows := pgx.CopyFromSlice(len(ids), func(i int) ([]any, error) { return []any{ids[i], note}, nil })
		_, err := db.CopyFrom(ctx, pgx.Identifier{"t"}, []string{"id", "note"}, rows)
		return err
	}},
	{"pipelined INSERTs", 400_000, func(ctx context.Context, db *pgxpool.Pool, ids []int) error {
		var b pgx.Batch
		for _, id := range ids {
			b.Queue("INSERT INTO t VALUES ($1, $2)", id, note)
		}
		return db.SendBatch(ctx, &b).Close()
	}},
}

func postgresCommand(args []string) error {
	fs := newFlags(postgresUsage)
	reps := fs.count("reps", 5, "turns of each contender; the median is kept")
	fs.parse(args)
	if err := capMemory(); err != nil {
		return err
	}
	return withPostgres(func(ctx context.Context, url string, admin *pgx.Conn) error {
		return raceLoads(ctx, url, admin, *reps)
	})
}

// withPostgres starts a server, calls use with a connection to it, and stops it, also on an interrupt.
func withPostgres(use func(ctx context.Context, url string, conn *pgx.Conn) error, settings ...string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	server, err := postgres.Start(ctx, settings...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	conn, err := pgx.Connect(ctx, server.URL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return use(ctx, server.URL, conn)
}

func raceLoads(ctx context.Context, url string, admin *pgx.Conn, reps int) error {
	// The index is not unique, so that a row stored twice is counted and not refused.
	if _, err := admin.Exec(ctx, "CREATE TABLE t (id bigint, note text); CREATE INDEX ON t (id)"); err != nil {
		return err
	}
	card := &scorecard{reps: reps}
	return card.run(collect(loads, func(l load) row {
		return row{l.name, func() error {
			h, err := l.heat(ctx, url, admin)
			if err != nil {
				return err
			}
			return card.againstBest(h)
		}}
	}))
}

func (l load) heat(ctx context.Context, url string, admin *pgx.Conn) (heat, error) {
	ids := make([]int, l.rows)
	for i := range ids {
		ids[i] = i
	}
	connected := func(run func(*pgxpool.Pool) error) error { // each run pays for its own connections
		db, err := pgxpool.New(ctx, url+"&pool_max_conns=90")
		if err != nil {
			return err
		}
		defer db.Close()
		return run(db)
	}
	byHand := func(settings []int) error {
		return connected(func(db *pgxpool.Pool) error {
			store := func(batch []int) error { return l.store(ctx, db, batch) }
			return errors.Join(slices.Collect(hand.Ordered(slices.Chunk(ids, settings[0]), settings[1], settings[1], store))...)
		})
	}
	tuned := func(db *pgxpool.Pool) error {
		store := func(ctx context.Context, batch []int) (int, error) { return 0, l.store(ctx, db, batch) }
		for _, err := range flyball.Batch(flyball.FromSlice(ids), store).All(ctx) {
			if err != nil {
				return err
			}
		}
		return nil
	}
	exactlyOnce := func() error {
		var got [2]int
		err := admin.QueryRow(ctx, "SELECT count(*), count(DISTINCT id) FROM t").Scan(&got[0], &got[1])
		for _, reset := range []string{"TRUNCATE t", "CHECKPOINT"} {
			if err == nil {
				_, err = admin.Exec(ctx, reset)
			}
		}
		return errors.Join(err, expect(got, [2]int{l.rows, l.rows}))
	}
	best, err := tuneChecked(byHand, exactlyOnce, axis{[]int{100, 300, 1000, 3000, 10_000, 30_000}, 3000}, axis{[]int{1, 2, 3, 4, 8, 16}, 4})
	return heat{title: fmt.Sprintf("%d rows by %s", l.rows, l.name), check: exactlyOnce, entrants: []entrant{
		{fmt.Sprintf("best fixed (size %d, %d workers)", best[0], best[1]), func() error { return byHand(best) }},
		{"flyball", func() error { return connected(tuned) }},
	}}, err
}
