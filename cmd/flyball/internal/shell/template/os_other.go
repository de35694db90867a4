//go:build !linux && !darwin

package template

func process(int) (program string, parent int) { return "", 0 }
