package gate

import (
	"errors"
	"slices"
)

// tooManyConnections is PostgreSQL's SQLSTATE for that, which pgx and pq both report.
const tooManyConnections = "53300"

// A sqlError is the error of a database driver.
type sqlError interface {
	error
	SQLState() string
}

// isExhaustion reports whether err says that tasks have used up something that they share.
func isExhaustion(err error) bool {
	if e, ok := errors.AsType[sqlError](err); ok && e.SQLState() == tooManyConnections {
		return true
	}
	return slices.ContainsFunc(outOfDescriptors, func(target error) bool { return errors.Is(err, target) })
}
