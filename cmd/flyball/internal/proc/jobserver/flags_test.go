package jobserver

import (
	"strings"
	"testing"
)

var makeflags = map[string]address{
	" -j4 --jobserver-auth=3,4":                        {read: 3, write: 4},
	"k --jobserver-fds=5,6 -j":                         {read: 5, write: 6},
	"--jobserver-auth=3,4 --jobserver-auth=fifo:/a":    {fifo: "/a"},
	`--jobserver-auth=fifo:/a\ b -j2`:                  {fifo: "/a b"},
	"--jobserver-auth=3,4 -- X=1 --jobserver-auth=5,6": {read: 3, write: 4},

	"": {},
	"--jobserver-auth=3,4 --jobserver-auth=-2,-2": {read: -2, write: -2},
	"--jobserver-auth=fifo:":                      {},
	"--jobserver-auth=gmake_semaphore_1":          {},
}

func TestParse(t *testing.T) {
	for flags, want := range makeflags {
		if got, ok := parse(flags); ok != (want != address{}) || ok && got != want {
			t.Errorf("%q: %+v, %v", flags, got, ok)
		}
	}
}

func FuzzParse(f *testing.F) {
	for flags := range makeflags {
		f.Add(flags)
	}
	f.Fuzz(func(t *testing.T, flags string) {
		if a, ok := parse(flags); ok && !strings.Contains(strings.ReplaceAll(flags, `\`, ""), "--jobserver-") {
			t.Errorf("%+v", a)
		}
	})
}
