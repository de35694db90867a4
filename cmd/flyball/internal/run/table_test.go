package run

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/flyball-go/flyball/cmd/flyball/internal/ui/clitest"
)

// withTable runs args beside a file t that holds table.
func withTable(t *testing.T, args, table string) result {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, "t", table)
	write(t, dir, "two", "p\nq\n\n")
	return finish(t, ours(t, dir, words("-k "+args)...), table)
}

func TestTables(t *testing.T) {
	const named = "--colsep , --header : printf [%s] {id} {file} :::: t"
	for _, c := range []struct{ args, table, want string }{
		{named, "id,file,x\nS1,\"a, b.fq\",x\n", "[S1][a, b.fq]"},
		{named, "\ufeff\"id\",\"file\"\r\n\r\nS1, \" a \"\"b\"\"\"\r\n,\r\n \r\n", `[S1][ a "b"]`},
		{named, "id,file,x\nS1,\"two\n\nlines\",x\nS2,b\n", "[S1][two\n\nlines][S2][b]"},
		{named, "file,id,note\n\xff.fq,S1,\n", "[S1][\xff.fq]"},
		{"--header : printf [%s] {b} :::: t", "a\tb\n1\t5\" disk\n2\t3\" disk\n\t\"x\ty\"\n", "[5\" disk][3\" disk][x\ty]"},
		{`--colsep [\t] printf [%s] {2} :::: t`, "1\t\"\n2\t\"\n", `["]["]`},
		{"--csv printf [%s] {2} :::: t", "1,\"\n2,\"\n", "[\n2,]"},
		{"--colsep | printf [%s] {2} :::: t", "ab|\"c|d\"\n", "[c|d]"},
		{`-0 --colsep , printf [%s] {1} :::: t`, "\"a\",b\x00", `["a"]`},
		{`-d \r ` + named, "id,file\rS1,\"a,b\"\r", "[S1][a,b]"},
		{"--allow-empty " + named, "id,file\nS1,\n\n,b\n", "[S1][][][b]"},
		{"--csv --header : printf [%s] {a} {c} :::: t ::: c 3", "a,b\n1\n2,2,,\n", "[1][3][2][3]"},
		{"--header : printf [%s] x{opt} ::: opt ~ -v", "", "[x][x-v]"},
		{`--header : v=1;echo~${v}~{a}~%{x}~{x,y}~{1..2}|awk~'{print}~{n--}~END{print~NR}'|tr~-d~{,.`, "a\n7\n", "1 7 %x} xy} 12}\n1\n"},
		{"--csv echo {name} {2}", "a,b\n", "{name} b\n"},
		{"--header : echo {''b} '{''b}' {a}", "a\n7\n", "{b} {b} 7\n"},
		{"printf [%s] :::: t", "a\n\n \nb\n\n", "[a][b]"},
		{"--allow-empty printf [%s] :::: t", "a\n\nb\n", "[a][][b]"},
		{"printf [%s] :::: t ::::+ two", "a\nb", "[a][p][b][q]"},
		{"echo {1}/{2} ::: a :::: t", "", ""},
	} {
		if got := withTable(t, c.args, c.table); got != (result{c.want, "", 0}) {
			t.Errorf("%s on %q gave %#v, want %q", c.args, c.table, got, c.want)
		}
	}
}

func TestBadTablesStartNoJob(t *testing.T) {
	const named = "--colsep , --header : echo {id} work/{dir} :::: t"
	for _, c := range []struct{ args, table, want string }{
		{named, "id,dir\n1,a\n\n2\n", `t: line 4: the command uses {dir}, and the row has only ["2"]`},
		{named, "id,dir\n1,\"a\nb\"\n2,\"\"\n", "t: line 4: the command uses {dir}, which is empty"},
		{named, "id,dir\n1,a\n2,b,c\n", "t: line 3: it has 3 cells"},
		{named, "id,dir\n1,a\nid,dir\n", "t: line 3: it repeats the header"},
		{named, "Samples\nid,dir\n1,a\n", "title above the header"},
		{named, "Samples,\nid,dir\n1,a\n", "no title above it"},
		{named, "id;dir\n1;a\n", "give --colsep ';'"},
		{named, "id,Dir\n1,a\n", "the header has {Dir}"},
		{"--csv echo work/{dir} :::: t", "id,dir\n1,a\n", "without --header"},
		{named, "id,dir,dir\n1,a,b\n", "{dir} matches several columns"},
		{named, "id,dir\n1,a\n2,\"b\n3,c\n", "t: line 3: a quote is not closed"},
		{named, "id,dir\n1,a\n2,\"b\" c\n", "t: line 3: with cells parted by ',', a quote is out of place"},
		{named, "id,dir\r1,a\r", `give -d '\r'`},
		{"--header : echo me@{Host~name.}", "a\n1\n", "{Host name} matches no column"},
		{"--header : echo {b} :::: t", "a\tb\n0\tx\n1\t\"big\n2\ty\n3\t5\"\n", `t: line 3: quotes join 3 lines`},
		{"--csv echo {-2} :::: t", "a,b\nc\n", "t: line 2: the command uses {-2}"},
		{"--csv echo {3} :::: t ::: x", "a,b\nc\n", "t: line 2: it has 1 cells"},
		{"--csv echo {2} ::: x y :::: t", "a,b\n,c\n", "t: line 2: the command uses {2}"},
		{"--csv echo {1} :::: t ::: x y", "a,b\n,c\n", "t: line 2: the command uses {1}"},
		{"-X " + named, "id,dir\n1,a\n2,b\n", "would drop all but the first"},
		{named, "id;dir\n1;a,b\n", "another separator"},
		{"--csv --colsep ,+ echo", "", "one character"},
		{"echo ::: a b c :::+ x y", "", "source 2 has ended, and has nothing to pair with source 1: value 3"},
		{"echo ::: 1 2 :::: t ::::+ two", "a\n", "t has ended, and has nothing to pair with two: line 2"},
		{"echo :::: t ::::+ two", "\na\nb\n", "t: line 1 is blank"},
	} {
		if got := withTable(t, c.args, c.table); got.code != 255 || got.stdout != "" || !strings.Contains(got.stderr, c.want) {
			t.Errorf("%s on %q gave %#v, want %q", c.args, c.table, got, c.want)
		}
	}
}

func TestPipedTableStopsAtItsBadRow(t *testing.T) {
	got := withTable(t, "--csv echo work/{2}", "1,a\n2\n3,c\n")
	if got.code != 255 || got.stdout != "work/a\n" || !strings.Contains(got.stderr, "standard input: line 2") {
		t.Errorf("got %#v", got)
	}
}

func TestCSVAgainstGNUParallel(t *testing.T) {
	clitest.NeedGNU(t, "parallel")
	if exec.Command("perl", "-MText::CSV", "-e1").Run() != nil {
		t.Skip("needs Perl's Text::CSV")
	}
	for args, table := range map[string]string{
		"--csv printf [%s] {2} {1}":     "a,\"b, \"\"c\"\"\"\n\"two\nlines\",d\n",
		"--csv --colsep ; printf [%s]":  "a,b;\"c;d\";;e\n",
		`--csv printf [%s] ::: a,"b,c"`: "",
	} {
		got, want := finish(t, ours(t, "", words("-k "+args)...), table), finish(t, theirs(t, "", words("-k "+args)...), table)
		if got != want {
			t.Errorf("%s\n got %#v\nwant %#v", args, got, want)
		}
	}
}

func TestPipePassesWholeRowsOfCSV(t *testing.T) {
	for _, args := range []string{"-N1", "--block 3", "--colsep , -N1"} {
		got := finish(t, ours(t, "", words("-k --pipe --csv "+args+" echo~{#};cat")...), "a,\"x\ny\"\nb,5\" disk\nc,d\n")
		if got != (result{"1\na,\"x\ny\"\n2\nb,5\" disk\n3\nc,d\n", "", 0}) {
			t.Errorf("%s gave %#v", args, got)
		}
	}
}
