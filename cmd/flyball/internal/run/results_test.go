package run

import (
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func readTable(t *testing.T, dir string) [][]string {
	t.Helper()
	text, _ := os.ReadFile(filepath.Join(dir, "r.csv"))
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestCellsOfResultsStayText(t *testing.T) {
	long := strings.Repeat(`"x",`, 20_000)
	inputs := []string{"=1+1", "+A1", "-2+3", "@SUM(A1)", " \t=1", "=" + long[:9000], "-5", "+1.5e3", "a;=1", "two\nlines", long[:9000]}
	const formulas = 6
	dir := t.TempDir()
	finish(t, ours(t, dir, words("-0k --results r.csv printf~%s~{};printf~%s~{}~>&2")...), strings.Join(inputs, "\x00"))
	rows := readTable(t, dir)[1:]
	for i, want := range inputs {
		if i < formulas {
			want = "'" + want
		}
		if got := rows[i][9:]; got[0] != want || got[1] != want || got[2] != want {
			t.Errorf("%.20q gave %.20q", inputs[i], got)
		}
	}
	finish(t, ours(t, dir, words("--pipe --results r.csv cat")...), long)
	if rows := readTable(t, dir); rows[1][9] != long {
		t.Errorf("a cell of %d bytes has %d", len(long), len(rows[1][9]))
	}
}

func TestResultsInJSONAreValid(t *testing.T) {
	got := finish(t, ours(t, "", words("-0 --results -.json printf~%s")...), "\"\\\x01é\xff\n")
	var row struct {
		V      []string
		Stdout string
	}
	if err := json.Unmarshal([]byte(got.stdout), &row); err != nil || row.Stdout != "\"\\\x01é\ufffd\n" || row.V[0] != row.Stdout || strings.Contains(got.stdout, "\xff") {
		t.Errorf("%v: got %#v", err, got)
	}
}

func TestAResumedTableKeepsItsRowsAndColumns(t *testing.T) {
	dir, args := t.TempDir(), words("-k -n2 --results r.csv --joblog log --resume echo")
	finish(t, ours(t, dir, args...), "a\nb\n")
	finish(t, ours(t, dir, args...), "a\nb\nc\n")
	if rows := readTable(t, dir); len(rows) != 3 || rows[1][11] != "a b\n" || rows[2][11] != "c\n" {
		t.Errorf("got %q", rows)
	}
}

func TestATableOfResultsSparesOtherData(t *testing.T) {
	for _, args := range []string{"echo :::: ./r.csv ::: x", "--pipepart -a r.csv cat", "--resume --joblog log echo ::: x"} {
		dir := t.TempDir()
		write(t, dir, "r.csv", "a,b\n")
		got := finish(t, ours(t, dir, words("--results r.csv "+args)...), "")
		if got.code != 255 || !strings.Contains(got.stderr, "--results: r.csv") || filesIn(t, dir)["r.csv"] != "a,b\n" {
			t.Errorf("%s gave %#v", args, got)
		}
	}
}

func TestAnEmptyValueHasAFolderOfResults(t *testing.T) {
	dir := t.TempDir()
	finish(t, ours(t, dir, "--results", "r", "echo {1}-{2}", ":::", "", "2", ":::", "", "2"), "")
	if files := filesIn(t, dir); files[`r/1/\empty/2/2/stdout`] != "-2\n" || files[`r/1/2/2/\empty/stdout`] != "2-\n" {
		t.Errorf("got %q", files)
	}
}

func TestFilesLeavesNoneThatItDidNotName(t *testing.T) {
	tmp := t.TempDir()
	got := finish(t, ours(t, "", words("-k -j2 --halt now,fail=1 --files --tmpdir "+tmp+" ::: sleep~60 true false")...), "")
	if left, _ := os.ReadDir(tmp); got.stdout != "" || len(left) != 0 {
		t.Errorf("got %#v and %v", got, left)
	}
}

func TestEachJobHasItsOwnFolderOfResults(t *testing.T) {
	long := strings.Repeat("é", 200)
	for args, inputs := range map[string][]string{
		"echo":           {"..", ".", `\..`, "../../x", "/", `\_`, long + "1", long + "2"},
		"--pipe -N1 cat": {"a", "b"},
	} {
		dir := t.TempDir()
		got := finish(t, ours(t, dir, words("--results r/in "+args)...), strings.Join(inputs, "\n"))
		var outputs int
		for name := range filesIn(t, dir) {
			if strings.HasSuffix(name, "/stdout") && strings.HasPrefix(name, "r/in/") && strings.Count(name, "/") >= 3 {
				outputs++
			}
		}
		if got != (result{}) || outputs != len(inputs) {
			t.Errorf("%s gave %#v, and %d outputs", args, got, outputs)
		}
	}
}

func TestFilesLeavesOnlyTheLastTry(t *testing.T) {
	dir, tmp := t.TempDir(), t.TempDir()
	got := finish(t, ours(t, dir, "--files", "--tmpdir", tmp, "--retries", "3", "echo >>{}; wc -l <{}; false", ":::", "n"), "")
	text, _ := os.ReadFile(strings.TrimSpace(got.stdout))
	if left, _ := os.ReadDir(tmp); len(left) != 1 || strings.TrimSpace(string(text)) != "3" {
		t.Errorf("got %#v, %q and %v", got, text, left)
	}
}

func TestResultsThatCannotBeKeptFailOnlyTheirJob(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "a", "")
	got := finish(t, ours(t, dir, words("--results {}/ echo ::: a b")...), "")
	if got.code != 1 || !strings.Contains(got.stderr, "job 1: mkdir a") || filesIn(t, dir)["b/stdout"] != "b\n" {
		t.Errorf("got %#v", got)
	}
}
