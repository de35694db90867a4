// Parent starts itself, and prints what the child wrote.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
)

func main() {
	if len(os.Args) > 1 {
		runtime.GC()
		fmt.Fprint(os.Stderr, "GODEBUG=", os.Getenv("GODEBUG"))
		return
	}
	out, err := exec.Command(os.Args[0], "child").CombinedOutput()
	fmt.Printf("%q %v\n", out, err)
	runtime.GC()
}
