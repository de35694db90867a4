package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func pretend(goos, goarch, version string) (program, error) {
	return program{[]byte(goos + goarch), version, time.Unix(1.8e9, 0).UTC()}, nil
}

func TestArchivesHoldTheProgramAndMatchTheirSums(t *testing.T) {
	t.Chdir("../..")
	out := t.TempDir()
	if err := release(out, "v1.2.3", []string{"linux/arm64", "windows/amd64"}, pretend); err != nil {
		t.Fatal(err)
	}
	const unix, windows = "flyball_1.2.3_linux_arm64", "flyball_1.2.3_windows_amd64"
	read := func(name string) []byte { return must(os.ReadFile(filepath.Join(out, name))) }
	tarred, zipped := read(unix+".tar.gz"), read(windows+".zip")

	want := fmt.Sprintf("%x  %s.tar.gz\n%x  %s.zip\n", sha256.Sum256(tarred), unix, sha256.Sum256(zipped), windows)
	if got := string(read("SHA256SUMS")); got != want {
		t.Errorf("sums:\n%swant:\n%s", got, want)
	}

	tr := tar.NewReader(must(gzip.NewReader(bytes.NewReader(tarred))))
	if h := must(tr.Next()); h.Name != unix+"/flyball" || h.Mode != 0o755 || string(must(io.ReadAll(tr))) != "linuxarm64" {
		t.Errorf("the tar file starts with %+v", h)
	}
	if h := must(tr.Next()); h.Name != unix+"/LICENSE" {
		t.Errorf("the tar file goes on with %+v", h)
	}

	zr := must(zip.NewReader(bytes.NewReader(zipped), int64(len(zipped))))
	if got := must(fs.ReadFile(zr, windows+"/flyball.exe")); string(got) != "windowsamd64" || len(zr.File) != 3 {
		t.Errorf("the zip file has %d files, and the program %q", len(zr.File), got)
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	t.Chdir("../..")
	for _, c := range [][3]string{{"v1 -X y", "linux/amd64", "not a version"}, {"v1", "linux", "not a target"}} {
		if err := release(t.TempDir(), c[0], c[1:2], pretend); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: %v", c, err)
		}
	}
}
