package getopt

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func parse(lax bool, args []string) (set, operands []string, err error) {
	table := Table{Lax: lax, Options: []Option{
		{Names: "keep-order k"},
		{Names: "keep", Whole: true},
		{Names: "jobs j", Value: "N"},
		{Names: "joblog jl", Value: "FILE"},
		{Names: "lines l", Value: "N", Optional: true, Implied: "1", Takes: func(next string) bool { return next == "2" }},
		{Names: "tty", Refusal: "Use -u."},
	}}
	for i, o := range table.Options {
		table.Options[i].Set = func(value string) error {
			set = append(set, o.long()+"="+value)
			return nil
		}
	}
	operands, err = table.Parse(args)
	return set, operands, err
}

func TestParse(t *testing.T) {
	for _, c := range []struct {
		lax        bool
		args, want string
	}{
		{false, "-kj4 --jl=x --kee --keep a -k", "[keep-order= jobs=4 joblog=x keep-order= keep=] [a -k] <nil>"},
		{false, "-l 2 -l3 -l -- -k", "[lines=2 lines=3 lines=1] [-k] <nil>"},
		{false, "--j 4", "[] [4] --j could be any of --jobs, --joblog"},
		{true, "--j -1 --KeepOrder -", "[jobs=-1 keep-order=] [-] <nil>"},
		{true, "--K", "[] [] unknown option --K"},
		{true, "--tt", "[] [] --tty is not supported. Use -u."},
	} {
		set, operands, err := parse(c.lax, strings.Fields(c.args))
		if got := fmt.Sprint(set, operands, err); got != c.want {
			t.Errorf("%s gave %s", c.args, got)
		}
	}
}

func FuzzOperandsAreTheLastArguments(f *testing.F) {
	f.Add("-kl --jobs=\xff -- a")
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Split(line, " ")
		if _, operands, _ := parse(true, args); !slices.Equal(operands, args[len(args)-len(operands):]) {
			t.Errorf("got %q", operands)
		}
	})
}
