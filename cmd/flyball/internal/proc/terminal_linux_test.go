package proc

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// onTerminal starts drive on a terminal of its own, and returns the keyboard and the output.
func onTerminal(t *testing.T, count, script string) (io.Writer, *bufio.Reader) {
	t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Skip("needs a pseudo-terminal: ", err)
	}
	must(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	must(t, err)
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)
	defer tty.Close()
	cmd := exec.Command(os.Args[0], "drive", "2", count, script)
	cmd.Stdin, cmd.SysProcAttr = tty, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _, _, _ = cmd.Process.Kill(), cmd.Wait(), keyboard.Close() })
	return keyboard, bufio.NewReader(out)
}

func TestJobsTakeTurnsAtTheTerminal(t *testing.T) {
	t.Parallel()
	keyboard, out := onTerminal(t, "3", "read x </dev/tty; echo $x")
	fmt.Fprint(keyboard, "1\n2\n4\n")
	if sum := readNumber(t, out) + readNumber(t, out) + readNumber(t, out); sum != 7 {
		t.Errorf("the answers add up to %d", sum)
	}
}

func TestInterruptAtAPromptEndsTheRun(t *testing.T) {
	t.Parallel()
	if inherited, _ := exec.Command("sh", "-c", "kill -INT $$; echo ignored").Output(); len(inherited) > 0 {
		t.Skip("SIGINT is ignored")
	}
	keyboard, out := onTerminal(t, "9", "read x </dev/tty; echo $x; read x </dev/tty")
	fmt.Fprint(keyboard, "1\n")
	readNumber(t, out)
	fmt.Fprint(keyboard, "\x03")
	if rest, _ := io.ReadAll(out); !strings.Contains(string(rest), "interrupt") {
		t.Errorf("%s", rest)
	}
}
