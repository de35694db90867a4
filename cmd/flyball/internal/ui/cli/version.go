package cli

import "runtime/debug"

// version is set by the linker in a release.
var version string

// Version returns the release's version, or else the one that Go recorded in the build.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
