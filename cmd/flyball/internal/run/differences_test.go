package run

import (
	"compress/gzip"
	goflag "flag"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

var update = goflag.Bool("update", false, "write the lists in docs/differences.md, and what GNU parallel does in testdata/public.json")

func spelled(o option) string {
	var names []string
	for name := range strings.FieldsSeq(o.Names) {
		names = append(names, "`"+"--"[:min(2, len(name))]+name+"`")
	}
	return strings.Join(names, ", ")
}

func optionLists() string {
	var same, own []string
	var different, refused string
	for _, s := range new(config).options() {
		for _, o := range s.options {
			switch {
			case o.Refusal != "":
				refused += fmt.Sprintf("| %s | %s |\n", spelled(o), o.Refusal)
			case o.difference != "":
				different += fmt.Sprintf("| %s | %s |\n", spelled(o), o.difference)
			case o.own:
				own = append(own, spelled(o))
			default:
				same = append(same, spelled(o))
			}
		}
	}
	return fmt.Sprintf(`
These options are the same:

%s.

These differ:

| Option | In flyball |
|---|---|
%s
These are refused:

| Option | What to use |
|---|---|
%s
These are flyball's own: %s.

`, strings.Join(same, ";\n"), different, refused, strings.Join(own, ", "))
}

func TestDifferencesListEveryOption(t *testing.T) {
	const page, begin, end = "../../../../docs/differences.md", "<!-- From cmd/flyball/internal/run/table.go. -->\n", "<!-- End of the lists. -->"
	text, err := os.ReadFile(page)
	if os.IsNotExist(err) {
		t.Skip("needs the whole repository")
	}
	before, rest, _ := strings.Cut(strings.ReplaceAll(string(text), "\r\n", "\n"), begin)
	lists, after, ok := strings.Cut(rest, end)
	switch want := optionLists(); {
	case !ok:
		t.Fatalf("%s lacks its marks: %v", page, err)
	case *update:
		write(t, "", page, before+begin+want+end+after)
	case lists != want:
		t.Error("docs/differences.md is out of step with table.go: run go test -run Differences -update")
	}
}

func TestTheTableHasEveryOptionOfTheManual(t *testing.T) {
	f, err := os.Open("/usr/share/man/man1/parallel.1.gz")
	if err != nil {
		t.Skip("needs the manual of GNU parallel")
	}
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	manual, err := io.ReadAll(unzipped)
	if err != nil || !strings.Contains(string(manual), fmt.Sprint(followed)) {
		t.Skipf("needs the manual of GNU parallel %d", followed)
	}
	table, _ := parser(new(config).options())
	items := regexp.MustCompile(`(?m)^\.IX Item "--?([A-Za-z_][\w-]*|0)`).FindAllSubmatch(manual, -1)
	if len(items) < 150 {
		t.Fatalf("found only %d options", len(items))
	}
	bare := strings.NewReplacer("-", "")
	for _, item := range items {
		name := string(item[1])
		if o, err := table.Long(name); err != nil || !strings.Contains(" "+bare.Replace(o.Names)+" ", " "+bare.Replace(name)+" ") {
			t.Errorf("%s is not in the table", name)
		}
	}
}

func TestTheTableHasEachSharedFlagAndNoNameTwice(t *testing.T) {
	var c config
	table, _ := parser(c.options())
	for _, o := range table.Options {
		for name := range strings.FieldsSeq(o.Names) {
			if found, _ := table.Long(name); found.Names != o.Names {
				t.Errorf("%s is in both %q and %q", name, found.Names, o.Names)
			}
		}
	}
	var fs pflag.FlagSet
	c.Register(&fs)
	c.inputs.Register(&fs)
	c.template.Register(&fs)
	fs.VisitAll(func(f *pflag.Flag) {
		if o, err := table.Long(f.Name); err != nil || !strings.Contains(o.Names+" ", f.Shorthand+" ") {
			t.Errorf("run lacks --%s or its letter: %v", f.Name, err)
		}
	})
}
