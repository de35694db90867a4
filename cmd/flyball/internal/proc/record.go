package proc

import (
	"fmt"
	"os"
)

// resetRecording makes path an empty recording. It leaves a pipe or a device alone, and
// refuses a file that holds anything else, whose name was probably given by mistake.
func resetRecording(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer file.Close()
	const opening = `{"flyball":`
	start := make([]byte, len(opening))
	n, _ := file.Read(start)
	if string(start[:n]) != opening[:n] {
		return fmt.Errorf("%s is not a recording, and would be overwritten", path)
	}
	return file.Truncate(0)
}
