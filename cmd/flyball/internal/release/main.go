// Command release builds the archives of a release, and their checksums. Run it
// from the root of the module. It needs only Go.
//
//	go run ./cmd/flyball/internal/release [-version v1.2.3] [-out dist] [OS/ARCH]...
package main

import (
	"cmp"
	"crypto/sha256"
	"debug/buildinfo"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const versionSymbol = "github.com/flyball-go/flyball/cmd/flyball/internal/ui/cli.version"

var allTargets = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

func main() {
	log.SetFlags(0)
	log.SetPrefix("release: ")
	version := flag.String("version", "", "the `version` to give the release (default: what Go derives from git)")
	out := flag.String("out", "dist", "the `directory` to write to")
	flag.Parse()
	targets := flag.Args()
	if len(targets) == 0 {
		targets = allTargets
	}
	if err := release(*out, *version, targets, build); err != nil {
		log.Fatal(err)
	}
}

// A program is the command, built for one target.
type program struct {
	data      []byte
	version   string
	committed time.Time // dates the archive's files, so that a commit always gives the same bytes
}

func release(out, version string, targets []string, build func(goos, goarch, version string) (program, error)) error {
	if !regexp.MustCompile(`^[\w.+-]*$`).MatchString(version) {
		return fmt.Errorf("%q is not a version such as v1.2.3", version)
	}
	files, err := documents()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, target := range targets {
		goos, goarch, ok := strings.Cut(target, "/")
		if !ok {
			return fmt.Errorf("%q is not a target such as linux/amd64", target)
		}
		p, err := build(goos, goarch, version)
		if err != nil {
			return fmt.Errorf("building for %s: %w", target, err)
		}
		binary, suffix, pack := "flyball", ".tar.gz", packTarGz
		if goos == "windows" {
			binary, suffix, pack = "flyball.exe", ".zip", packZip
		}
		name := fmt.Sprintf("flyball_%s_%s_%s", strings.TrimPrefix(p.version, "v"), goos, goarch)
		archive, err := pack(name, append([]file{{binary, 0o755, p.data}}, files...), p.committed)
		if err != nil {
			return err
		}
		name += suffix
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o644)
}

func documents() (files []file, err error) {
	for _, name := range []string{"LICENSE", "README.md"} {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, fmt.Errorf("%w (run this from the root of the module)", err)
		}
		files = append(files, file{name, 0o644, data})
	}
	return files, nil
}

func build(goos, goarch, version string) (p program, err error) {
	dir, err := os.MkdirTemp("", "flyball-release")
	if err != nil {
		return p, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "flyball")
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w -X "+versionSymbol+"="+version, "-o", path, "./cmd/flyball")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return p, err
	}
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return p, err
	}
	p.version = cmp.Or(version, strings.Trim(info.Main.Version, "()"))
	p.committed = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC) // the earliest that zip has
	for _, s := range info.Settings {
		if t, err := time.Parse(time.RFC3339, s.Value); s.Key == "vcs.time" && err == nil {
			p.committed = t
		}
	}
	p.data, err = os.ReadFile(path)
	return p, err
}
