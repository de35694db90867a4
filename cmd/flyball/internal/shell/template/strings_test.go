package template

import (
	"strings"
	"testing"
)

func TestEditedInputStaysText(t *testing.T) {
	// Each of these gives back the input.
	const command = `printf '<%s>' {= s/NONE/$&/ =} "{%NONE}" '{1/NONE/x}' "$(printf %s. {#NONE})"; sh -c 'printf "<%s>" {:0}'`
	for _, v := range hostile {
		want := strings.Repeat("<"+v+">", 3) + "<" + v + ".><" + v + ">"
		if got := output(t, "sh", Flags{Plus: true}, []string{command}, v); got != want {
			t.Errorf("%q gave %q", v, got)
		}
	}
}

func TestEdits(t *testing.T) {
	for _, c := range []struct{ command, input, want string }{
		{"{..} {+..} {+.} {+/}", ".a.b", ".a.b '' b ''"},
		{"{/..} {+/}", "d/a.tar.gz/", "a d"},
		{"{:1:1} {:9}", "aéb", "'é' ''"},
		{"{:-x} {2:-y}", "0", "0 y"},
		{"{/a/$(id)} {= s/a/;\\$x/ =}", "a", "'$(id)' ';$x'"},
		{"{= s/^/-I/ =}", ".", "-I."},
		{"{= $_=uc =} {^^.}", "é\xe9a", "'É\xe9A' 'É\xe9A'"},
		{"{##*/}", "a", "is a regular expression"},
		{"{n%.c} {n/.}", "d/a.c", "d/a a"},
		{"{1#} {x#y} {/a} {:x} ${x:-y}", "a", "{1#} {x#y} {/a} {:x} ${x:-y} a"},
		{"out/{%a}", "a", "leaves nothing"},
		{"{+/}/*", "a", "leaves nothing"},
		{"out/{= s/.*// =}", "a", "leaves nothing"},
		{"{%(}", "a", "missing closing )"},
		{"{uniq}", "a", "not supported"},
		{"{= s/a/uc($1)/e =}", "a", "not a substitution"},
		{"{= s/a/$x/ =}", "a", "$x has a meaning"},
		{`{= s/(a)/\U$1/ =}`, "a", `\U has a meaning`},
		{"{= s/$x/a/ =}", "a", "$x is a variable"},
		{"{= s/a(?=b)// =}", "a", "unsupported Perl syntax"},
		{"{= s/a/b =}", "a", "not closed"},
		{"{= s/a/b/ if 0 =}", "a", "not a substitution"},
	} {
		got, err := line(Flags{Plus: true, Names: []string{"n"}}, bash, ": "+c.command, c.input)
		if got != ": "+c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s of %q gave %q, %v; want %s", c.command, c.input, got, err, c.want)
		}
	}
}

func FuzzReplacementStrings(f *testing.F) {
	f.Add(`{=1 s{a{2}}{\1$&}gi; $_=lc =}`, "aa")
	f.Add("{-1//a/b}{:1:2}/{0#}{+...}", "a.b.c.d")
	f.Fuzz(func(t *testing.T, text, input string) {
		label, err := Flags{Plus: true}.Path(text)
		if label == nil || err != nil {
			return
		}
		var again string
		for _, p := range label.parts {
			again += p.text
			if p.hole != nil {
				again += p.hole.name
			}
		}
		if _, _ = label.Text(Values{Input: []string{input}}); again != text {
			t.Errorf("it was cut into %q", again)
		}
	})
}
