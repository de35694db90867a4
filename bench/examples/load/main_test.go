package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/flyball-go/flyball/bench/internal/postgres"
)

func TestLoad(t *testing.T) {
	server, err := postgres.Start(t.Context(), "fsync=off", "max_connections=5", "superuser_reserved_connections=0")
	if errors.Is(err, postgres.ErrMissing) && os.Getenv("CI") != "true" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = server.Stop() }()
	db, err := pgx.Connect(t.Context(), server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close(t.Context())

	var many strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&many, "%d,x\n", i)
	}
	const awkward = "id,note\n1,\"a,\n\nb\"\n\n2,\"\"\n3,\n"
	const all = `string_agg(quote_nullable(note), ' ' ORDER BY id)`
	for _, c := range []struct{ name, file, query, want, complaint string }{
		{"many", "id,note\n" + many.String(), "count(*) || ' ' || count(DISTINCT id)", "50000 50000", ""},
		{"awkward", awkward, all, "'a,\n\nb' '' NULL", ""},
		{"from Windows", "\uFEFF" + strings.ReplaceAll(awkward, "\n", "\r\n"), all, "'a,\n\nb' '' NULL", ""},
		{"an end mark", "note\n\\.\nz\n", "count(*)::text", "2", ""},
		{"a bad row", "id\nseven\n", "count(*)::text", "0", "lines 2 to 2: ERROR: invalid input"},
		{"an open quote", "id,note\n1,a\n2,\"b\n3,c\n", all, "'a'", "lines 3 to the end: a quote"},
		{"a bad column", "id,x); DROP TABLE t; --\n1,a\n", "count(*)::text", "0", "does not exist"},
		{"nothing", "", "count(*)::text", "0", "names of the columns"},
	} {
		if _, err := db.Exec(t.Context(), "DROP TABLE IF EXISTS t; CREATE TABLE t (id int, note text)"); err != nil {
			t.Fatal(err)
		}
		var said strings.Builder
		err := load(t.Context(), server.URL, "public.t", strings.NewReader(c.file), log.New(&said, "", 0))
		if (err != nil) != (c.complaint != "") || !strings.Contains(fmt.Sprint(&said, err), c.complaint) {
			t.Errorf("%s: %v, after saying %s", c.name, err, &said)
		}
		var got string
		if err := db.QueryRow(t.Context(), "SELECT "+c.query+" FROM t").Scan(&got); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}
