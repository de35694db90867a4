package watch

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// ownDebug is the variable in which [Probe] passes on the user's own GODEBUG.
const ownDebug = "FLYBALL_OWN_GODEBUG"

// restore is added to package os/exec. The runtime has read its settings by the time
// it runs, and keeps them, so only the program's children see the change.
const restore = `package exec

import "os"

func init() {
	if own, ok := os.LookupEnv("` + ownDebug + `"); ok {
		os.Unsetenv("` + ownDebug + `")
		os.Setenv("GODEBUG", own)
		if own == "" {
			os.Unsetenv("GODEBUG")
		}
	}
}
`

// withOverlay has the go tool build restore into the program, so that its children
// do not write the runtime's lines to a standard error that it may be reading.
func withOverlay(dir string, args []string, at int) ([]string, error) {
	query := slices.Clone(args[:at]) // with any -C, which may choose the toolchain
	query[pastDir(args, 1)] = "env"
	out, err := exec.Command(query[0], append(query[1:], "-json", "GOROOT", "GOMODCACHE", "GOFLAGS")...).Output()
	var env struct{ GOROOT, GOMODCACHE, GOFLAGS string }
	if err == nil {
		err = json.Unmarshal(out, &env)
	}
	if err != nil {
		return args, nil //nolint:nilerr // the go tool will say what is wrong when it is run
	}
	// The go tool takes one overlay, and none for the files of its module cache.
	downloaded := strings.HasPrefix(env.GOROOT, env.GOMODCACHE+string(filepath.Separator))
	if downloaded || hasFlag(args, at, "-overlay") || strings.Contains(env.GOFLAGS, "-overlay") {
		return args, nil
	}
	code, overlay := filepath.Join(dir, "restore.go"), filepath.Join(dir, "overlay.json")
	added := filepath.Join(env.GOROOT, "src", "os", "exec", "flyball_restore.go")
	text, err := json.Marshal(map[string]map[string]string{"Replace": {added: code}})
	err = errors.Join(err, os.WriteFile(code, []byte(restore), 0o600), os.WriteFile(overlay, text, 0o600))
	return slices.Insert(slices.Clone(args), at, "-overlay", overlay), err
}
