//go:build linux

package jobserver

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

func TestFifo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	server, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	c, _ := Join("--jobserver-auth=fifo:" + path)
	if !c.TryAcquire() || c.TryAcquire() {
		t.Fatal("an empty jobserver should allow just one job")
	}
	fmt.Fprint(server, "abc")
	for range 3 {
		for !c.TryAcquire() {
			<-c.Ready()
		}
	}
	if c.TryAcquire() {
		t.Fatal("a fifth job with three tokens")
	}
	c.Release()
	if err := c.Close(); err != nil {
		t.Fatal(err)
	}
	c.Release()
	back := make([]byte, 9)
	n, _ := server.Read(back)
	if slices.Sort(back[:n]); string(back[:n]) != "abc" {
		t.Errorf("got back %q", back[:n])
	}
}

func TestOnlyInheritedPipesAreJoined(t *testing.T) {
	var inherited, own [2]int
	file, err := syscall.Open(filepath.Join(t.TempDir(), "file"), syscall.O_RDWR|syscall.O_CREAT, 0o600)
	if err != nil || syscall.Pipe(inherited[:]) != nil || syscall.Pipe2(own[:], syscall.O_CLOEXEC) != nil {
		t.Fatal("no descriptors")
	}
	for fds, want := range map[[2]int]bool{inherited: true, own: false, {inherited[1], inherited[0]}: false, {file, file}: false, {900, 901}: false, {-2, -2}: false, {0, 1}: false} {
		c, err := Join(fmt.Sprintf("--jobserver-auth=%d,%d", fds[0], fds[1]))
		if (c != nil) != want || errors.Is(err, ErrClosed) == want {
			t.Errorf("%v: got %v, %v", fds, c, err)
		}
	}
	if _, err := Join("--jobserver-auth=fifo:" + os.Args[0]); !errors.Is(err, ErrClosed) {
		t.Error("joined a plain file")
	}
}
