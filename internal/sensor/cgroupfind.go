package sensor

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// cgroups lists the cgroups that bind this process: its own, and those of
// their ancestors that are mounted where it can see them.
type cgroups struct{ cpu, memory, pids []cgroup }

// dirs returns the absolute path of each once, with the process's own before their ancestors.
func (c cgroups) dirs() (dirs []string) {
	for _, leaf := range []bool{true, false} {
		for _, g := range slices.Concat(c.memory, c.cpu, c.pids) {
			if dir := "/" + g.dir; g.leaf == leaf && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

func findCgroups(fsys fs.FS) (cgroups, bool) {
	memberships, mounts := text(fsys, "proc/self/cgroup"), text(fsys, "proc/self/mountinfo")
	return cgroups{
		cpu:    lineage(memberships, mounts, "cpu"),
		memory: lineage(memberships, mounts, "memory"),
		pids:   lineage(memberships, mounts, "pids"),
	}, memberships != "" && mounts != ""
}

// lineage returns the process's cgroup for a controller, then its ancestors.
// It takes every mount that shows them, since one may be hidden by another.
func lineage(memberships, mounts, controller string) []cgroup {
	own, v1 := membership(memberships, controller)
	if !path.IsAbs(own) || strings.Contains(own+"/", "/../") {
		return nil // none, or outside this cgroup namespace
	}
	var found []cgroup
	for line := range strings.Lines(mounts) {
		m := parseMount(line)
		below, shown := strings.CutPrefix(own+"/", strings.TrimSuffix(m.root, "/")+"/")
		if !shown || !m.serves(controller, v1) {
			continue
		}
		for dir, leaf := path.Clean("/"+below), true; ; dir, leaf = path.Dir(dir), false {
			g := cgroup{dir: path.Join(".", m.point, dir), v1: v1, leaf: leaf}
			if !slices.Contains(found, g) {
				found = append(found, g)
			}
			if dir == "/" {
				break
			}
		}
	}
	return found
}

// membership finds a controller's cgroup in /proc/self/cgroup, whose lines are
// "ID:CONTROLLERS:PATH". A controller is in v2 unless a v1 hierarchy has it.
func membership(memberships, controller string) (own string, v1 bool) {
	for line := range strings.SplitSeq(memberships, "\n") {
		id, rest, _ := strings.Cut(line, ":")
		controllers, name, _ := strings.Cut(rest, ":")
		if listed(controllers, controller) {
			return name, true
		}
		if id == "0" && controllers == "" {
			own = name
		}
	}
	return own, false
}

// A mount shows the directory root of a file system at point.
type mount struct{ root, point, fsType, options string }

var unescapeMount = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// parseMount reads a line of /proc/self/mountinfo, or returns the zero mount:
//
//	ID PARENT DEVICE ROOT POINT OPTIONS [TAG...] - TYPE SOURCE SUPER-OPTIONS
func parseMount(line string) mount {
	head, tail, _ := strings.Cut(line, " - ")
	place, kind := strings.Fields(head), strings.Fields(tail)
	if len(place) < 5 || len(kind) < 2 { // SOURCE may be empty
		return mount{}
	}
	return mount{
		root:    unescapeMount.Replace(place[3]),
		point:   unescapeMount.Replace(place[4]),
		fsType:  kind[0],
		options: kind[len(kind)-1],
	}
}

func (m mount) serves(controller string, v1 bool) bool {
	if v1 {
		return m.fsType == "cgroup" && listed(m.options, controller)
	}
	return m.fsType == "cgroup2"
}

func listed(commaList, name string) bool {
	return slices.Contains(strings.Split(commaList, ","), name)
}
