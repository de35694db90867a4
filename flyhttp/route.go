package flyhttp

import (
	"net/http"
	"strings"
)

// A route that is guessed from a path has at most routeDepth of its segments, and takes
// any of over longSegment bytes for an ID. More of either splits one route into many.
const (
	routeDepth  = 3
	longSegment = 24
)

// route names the kind of request that r is, on its way to next: by its method and
// a ServeMux's pattern if it has one, or else the start of its path.
func route(next http.Handler, r *http.Request) string {
	pattern := r.Pattern
	if mux, ok := next.(*http.ServeMux); ok {
		_, pattern = mux.Handler(r)
	}
	method := r.Method[:min(len(r.Method), longSegment)]
	if pattern != "" && !strings.HasSuffix(pattern, "/") { // a subtree may hide another router
		return method + " " + pattern
	}
	name := append(make([]byte, 0, 128), method...)
	depth := 0
	for segment := range strings.SplitSeq(strings.TrimPrefix(r.URL.Path, "/"), "/") {
		if len(segment) > longSegment || strings.ContainsAny(segment, "0123456789") {
			segment = "*"
		}
		name = append(append(name, '/'), segment...)
		depth++
		if depth == routeDepth {
			break
		}
	}
	return string(name)
}
