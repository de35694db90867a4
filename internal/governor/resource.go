package governor

// A Resource is something that a process can run out of.
type Resource uint8

// The resources that are guarded.
const (
	Memory Resource = iota // in bytes
	Descriptors
	Threads
	Resources // how many there are
)

// A Level has the fields of sensor.Level, which describes them.
type Level struct {
	Used, Proven, Room, Free int64
	Bounded                  bool
}

// A Claim is what governors that draw on the same resource tell each other.
type Claim struct {
	Tasks    int64 // that have lately run at once
	Promised int64 // to tasks that have yet to take it
}

func (c Claim) minus(d Claim) Claim { return Claim{c.Tasks - d.Tasks, c.Promised - d.Promised} }

// A policy is how cautious to be with a resource. More of any amount, or less of
// any share, is safer, and costs speed when the resource is short.
type policy struct {
	reason string

	// What a task is assumed to take: unknown until one has ended, since it may take
	// it late; sudden until it has had its turn to run, since it may be unlike those
	// before it, and other governors may be starting tasks too; and least whatever has been seen.
	unknown, sudden, least float64

	// Tasks are planned to take fill of the room, or up to brim if there are no more
	// than law.Guess of them. The rest covers tasks that are larger than those seen.
	fill, brim float64
}

var policies = [Resources]policy{
	Memory: {reason: "memory has no room for more tasks", unknown: 128 << 20, sudden: 32 << 20, fill: 0.92},

	// A descriptor may be held so briefly that no reading sees it, and lacking one fails a task.
	Descriptors: {reason: "file descriptors would run out", unknown: 32, sudden: 32, least: 1, fill: 0.5, brim: 0.95},
	Threads:     {reason: "threads would run out", unknown: 8, sudden: 8, least: 1, fill: 0.85, brim: 0.95},
}
