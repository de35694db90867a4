// Load copies a CSV file into a PostgreSQL table, and finds the batch size and the
// number of connections as it goes.
//
//	go run ./bench/examples/load postgres://localhost/shop orders < orders.csv
//
// The first line names the columns. Each batch is one COPY, so it is stored whole
// or not at all. The lines of any that fails are reported, and the rest are loaded.
package main

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"log"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/flyball-go/flyball"
)

// maxConns is a ceiling and not a guess: half of what a server allows by default.
const maxConns = 50

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: load URL TABLE < FILE.csv")
	}
	if err := load(context.Background(), os.Args[1], os.Args[2], os.Stdin, log.Default()); err != nil {
		log.Fatal("load: ", err)
	}
}

func load(ctx context.Context, url, table string, in io.Reader, report *log.Logger) error {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return err
	}
	config.MaxConns = maxConns
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return err
	}
	defer pool.Close()

	next, stop := iter.Pull2(flyball.FromLines(in).All(ctx))
	defer stop()
	rows := &rowReader{next: next}
	header, err := rows.read()
	if err != nil {
		return fmt.Errorf("reading the names of the columns: %w", err)
	}
	statement, err := copyStatement(table, header.text)
	if err != nil {
		return err
	}
	c := copier{pool, statement}
	if err := c.send(ctx, nil); err != nil { // a wrong address, table or column
		return err
	}

	var m flyball.Monitor
	loaded, failures := 0, 0
	batches := flyball.Batch(flyball.FromSeq2(rows.all), c.copy, flyball.WithMax(maxConns), flyball.ContinueOnError(), flyball.WithMonitor(&m))
	for n, err := range batches.All(ctx) {
		loaded += n
		if err != nil {
			failures++
			report.Print(err)
		}
	}
	stage := m.Stages()[0]
	report.Printf("loaded %d rows, %.0f a second, ending with batches of %d on %d connections", loaded, stage.Rate, stage.Batch, stage.Limit)
	if failures > 0 {
		return errors.New("the lines above were not loaded")
	}
	return nil
}

func copyStatement(table, header string) (string, error) {
	columns, err := csv.NewReader(strings.NewReader(header)).Read()
	if err != nil {
		return "", fmt.Errorf("reading the names of the columns: %w", err)
	}
	for i, name := range columns {
		columns[i] = pgx.Identifier{strings.TrimSpace(name)}.Sanitize()
	}
	return fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT csv)", pgx.Identifier(strings.Split(table, ".")).Sanitize(), strings.Join(columns, ", ")), nil
}

type copier struct {
	pool      *pgxpool.Pool
	statement string
}

func (c copier) copy(ctx context.Context, batch []row) (int, error) {
	err := c.send(ctx, batch)
	if err == nil {
		return len(batch), nil
	}
	err = fmt.Errorf("lines %d to %d: %w", batch[0].first, batch[len(batch)-1].last, err)
	const tooManyConnections = "53300" // so nothing was sent, and it is safe to repeat
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && e.Code == tooManyConnections {
		err = flyball.Overloaded(err)
	}
	return 0, err
}

func (c copier) send(ctx context.Context, batch []row) error {
	var text strings.Builder
	for _, r := range batch {
		text.WriteString(r.text)
		text.WriteByte('\n')
	}
	return c.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		_, err := conn.Conn().PgConn().CopyFrom(ctx, strings.NewReader(text.String()), c.statement)
		return err
	})
}
