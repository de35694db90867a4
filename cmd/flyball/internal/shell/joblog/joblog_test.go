package joblog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func done(t *testing.T, path string, onlySucceeded bool) (seqs []int) {
	set, err := Read(path, onlySucceeded)
	if err != nil {
		t.Fatal(err)
	}
	for seq := range 3 * pageBits {
		if set.Has(seq) {
			seqs = append(seqs, seq)
		}
	}
	return seqs
}

func save(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// Each sample has a success, a failure, a signal, a timeout, and a command of two lines.
func TestSamples(t *testing.T) {
	for _, name := range []string{"flyball.tsv", "parallel-20221122.tsv"} {
		text, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		for _, form := range []string{string(text), "\ufeff" + strings.ReplaceAll(string(text), "\n", "\r\n\r\n")} {
			path := save(t, form)
			if all, good := done(t, path, false), done(t, path, true); !slices.Equal(all, []int{1, 2, 3, 4, 5}) || !slices.Equal(good, []int{1, 5}) {
				t.Errorf("%s has %v, of which %v succeeded", name, all, good)
			}
		}
	}
}

func TestLogTornAtAnyByte(t *testing.T) {
	const entry = "2049\t:\t1.500000\t     0.250\t1\t2\t0\t0\ta\x00b\n"
	whole := header + "1\t:\t1.000\t     0.001\t0\t0\t0\t0\ttrue\n"
	for n := range len(whole) + 1 {
		path := save(t, whole[:n])
		log, err := Open(path, true)
		if err != nil {
			t.Fatal(err)
		}
		if err := log.Write(Entry{2049, time.UnixMilli(1500), time.Second / 4, 1, 2, 0, 0, "a\nb", nil}); err != nil {
			t.Fatal(err)
		}
		log.Close()
		want, seqs := header+entry, []int{2049}
		if n == len(whole) {
			want, seqs = whole+entry, []int{1, 2049}
		}
		if got, _ := os.ReadFile(path); string(got) != want || !slices.Equal(done(t, path, true), seqs) {
			t.Fatalf("torn at %d, it became %q", n, got)
		}
	}
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	for _, text := range []string{"notes\nno last newline", "\xff\xfeS\x00", "Seq\nACGT\n", "\n \nnotes\n", "1\t2\n"} {
		for _, keep := range []bool{false, true} {
			path := save(t, text)
			_, err := Open(path, keep)
			if got, _ := os.ReadFile(path); err == nil || string(got) != text {
				t.Errorf("got %v, and %q", err, got)
			}
		}
	}
}

func TestAnEarlierLogIsBackedUp(t *testing.T) {
	const earlier = header + "1\t:\t1.000\t     0.001\t0\t0\t0\t0\ttrue\n"
	path := save(t, earlier)
	for range 2 { // the second finds no job, and must leave the copy alone
		log, err := Open(path, false)
		if err != nil {
			t.Fatal(err)
		}
		log.Close()
		now, _ := os.ReadFile(path)
		if backup, _ := os.ReadFile(path + "~"); string(now) != header || string(backup) != earlier {
			t.Errorf("the log is %q, and its copy %q", now, backup)
		}
	}

	path = save(t, earlier)
	if err := os.WriteFile(path+"~", []byte("notes\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	_, err := Open(path, false)
	if notes, _ := os.ReadFile(path + "~"); err == nil || string(notes) != "notes\n" || len(done(t, path, false)) != 1 {
		t.Errorf("with another file in the copy's place: %v, and %q", err, notes)
	}
}

// The sample has a block of --pipe, a command with {#}, and two inputs of -X.
func TestSampleWithWork(t *testing.T) {
	done, err := Read(filepath.Join("testdata", "flyball-work-1.tsv"), false)
	if err != nil {
		t.Fatal(err)
	}
	c := done.Claims()
	if c.Any(Identify("cat", []byte("b\n"))) || !c.At(Identify("cat", []byte("a\n")), 1) || !c.At(Identify("echo 0 'a b'", nil), 2) ||
		!c.At(Identify("echo x", nil), 3) || !c.At(Identify("echo y", nil), 3) {
		t.Errorf("it has %v", done.items)
	}
}

func TestEachPieceOfWorkIsClaimedOnce(t *testing.T) {
	const repeats = 100_000
	var text strings.Builder
	for seq := range 2 * repeats { // each is there twice, as after a retry
		fmt.Fprintf(&text, "%d\t:\t1.0\t1.0\t0\t0\t0\t0\trm './-a b'\n", seq%repeats+1)
	}
	done, err := Read(save(t, text.String()), false)
	if err != nil {
		t.Fatal(err)
	}
	c, id, requoted := done.Claims(), Identify("rm '-a b'", nil), Identify(`rm -a\ b`, nil)
	if !c.At(id, 7) || c.At(id, 7) || c.Any(requoted) || c.Like(requoted, 7) || !c.Like(requoted, 8) {
		t.Error("jobs 7 and 8 were not each claimed once")
	}
	left := 0
	for c.Any(id) {
		left++
	}
	if left != repeats-2 {
		t.Errorf("%d were left", left)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("7\t:\t1.0\t  0.1\t0\t0\t0\t0\ta\tb")
	f.Add("7\t:\t18\t:\t1.0\t  0.1\t0\t0\t0\t0\ta")
	f.Add("7\t:\t1.0\t  0.1\t0\t0\t0\t0\ta" + formatWork([]ID{{1, 2}}))
	f.Fuzz(func(t *testing.T, line string) {
		if r, ok := parse(line); ok {
			var d Done
			d.add(r)
			if !d.Has(r.seq) || d.Has(r.seq-1) || !slices.Equal(parseWork(formatWork(r.work)), r.work) {
				t.Errorf("%v is wrong", r)
			}
		}
	})
}
