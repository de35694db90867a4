package flyball

import (
	"reflect"
	"runtime/debug"
)

// wrapPanic returns what to raise in place of a recovered value. Call it from
// the deferred function, while the stack still shows the panic.
func wrapPanic(v any) any {
	if _, nested := v.(*PanicError); nested || isAbortHandler(v) {
		return v
	}
	return &PanicError{Value: v, Stack: debug.Stack()}
}

// isAbortHandler recognises http.ErrAbortHandler, which net/http compares by
// identity. Importing net/http for it would add megabytes to every program.
func isAbortHandler(v any) bool {
	err, ok := v.(error)
	return ok && reflect.TypeOf(v).String() == "*errors.errorString" && err.Error() == "net/http: abort Handler"
}
