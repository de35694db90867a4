//go:build !unix

package sensor

import "time"

// readDescriptors knows of no bound: Windows allows a process 16 million handles.
func readDescriptors(time.Duration) Level { return Level{} }
