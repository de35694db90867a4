package tree

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

const stat = "42 (a) Z (b) T 7 8 9 0 -1 4194304 1 2 3 4 10 20 30 40 20 0 5 0 100 200 300 9 1 2 3 0 0 0 0 6 0 0\n"

func TestParseStat(t *testing.T) {
	want := process{pid: 42, parent: 7, group: 8, threads: 5, ignored: 6, stopped: true, reaped: 700 * time.Millisecond}
	if got, err := parseStat(42, []byte(stat)); got != want || err != nil {
		t.Errorf("%+v, %v", got, err)
	}
}

func FuzzParseStat(f *testing.F) {
	f.Add([]byte(stat))
	f.Fuzz(func(t *testing.T, stat []byte) {
		if p, err := parseStat(1, stat); err == nil && min(p.parent, p.group, p.threads) < 0 {
			t.Errorf("%+v", p)
		}
	})
}

func TestCensusFindsOrphansOfALateRoot(t *testing.T) {
	cmd := exec.Command("sh", "-c", "(sleep 100 &); sleep 100 & echo 1; wait")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	root := cmd.Process.Pid
	_, _ = fmt.Fscan(out, new(int))

	var c Census
	c.Take(nil)
	if u, ok := c.Take([]int{root}); !ok || u[root].Tasks != 3 || u[root].Memory == 0 || u[root].CPU == 0 || !Alive(root) {
		t.Errorf("%+v", u)
	}
	_ = syscall.Kill(-root, syscall.SIGKILL)
	for Alive(root) { // its zombie must not count
		time.Sleep(time.Millisecond)
	}
	_ = cmd.Wait()
}

func TestAThreadThatComputesCountsAsRunning(t *testing.T) {
	self := process{pid: os.Getpid(), threads: 2} // as if its first thread slept
	for began := time.Now(); (Usage{}).with(self, self.pid).Running == 0; time.Sleep(time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatal("never saw the thread that is looking")
		}
	}
}

func TestSharedMemoryCounts(t *testing.T) {
	const size = 64 << 20
	b, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_SHARED)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Munmap(b) }()
	_, before, _ := measure(os.Getpid())
	for i := 0; i < size; i += os.Getpagesize() {
		b[i] = 1
	}
	if _, after, mapped := measure(os.Getpid()); after-before < size*3/4 || mapped >= size {
		t.Errorf("grew by %d, with %d from files", after-before, mapped)
	}
}
