package flygrpc

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/flyball-go/flyball"
)

// errFailed tells a limiter of a call that went wrong. No caller sees it.
var errFailed = errors.New("flygrpc: the call failed")

// classify says what the end of a client's call tells of the server's load.
func classify(err error, trailer metadata.MD) error {
	if err == nil || errors.Is(err, io.EOF) {
		return nil
	}
	if wait, ok := pushbackWait(trailer); ok {
		return flyball.OverloadedFor(errFailed, wait)
	}
	switch s := status.Convert(err); s.Code() {
	case codes.ResourceExhausted:
		if tooLarge(s.Message()) {
			return errFailed
		}
		return flyball.Overloaded(errFailed)
	case codes.Unavailable, codes.DeadlineExceeded:
		return flyball.Overloaded(errFailed)
	default:
		return outcome(err)
	}
}

// outcome counts an answer such as NotFound as work done.
func outcome(err error) error {
	switch status.Code(err) {
	case codes.Unknown, codes.Internal, codes.DataLoss, codes.Unavailable, codes.DeadlineExceeded, codes.ResourceExhausted, codes.Canceled:
		return errFailed
	default:
		return nil
	}
}

// tooLarge knows gRPC's own words for a message over a limit, which has no code to itself.
func tooLarge(message string) bool {
	message = strings.ToLower(message)
	return strings.Contains(message, "message") &&
		(strings.Contains(message, "larger than max") || strings.Contains(message, "too large") || strings.Contains(message, "exceeds maximum size"))
}

func pushbackWait(trailer metadata.MD) (time.Duration, bool) {
	values := trailer[pushbackTrailer]
	if len(values) != 1 {
		return 0, false
	}
	ms, err := strconv.ParseUint(values[0], 10, 32)
	return time.Duration(ms) * time.Millisecond, err == nil || errors.Is(err, strconv.ErrRange)
}

// forbidsRetry follows gRPC: a pushback that is negative or unreadable means never.
func forbidsRetry(trailer metadata.MD) bool {
	_, ok := pushbackWait(trailer)
	return !ok && len(trailer[pushbackTrailer]) > 0
}

// declaredIdempotent looks "/pkg.Service/Method" up among the linked proto files.
func declaredIdempotent(method string) bool {
	name := strings.ReplaceAll(strings.TrimPrefix(method, "/"), "/", ".")
	found, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(name))
	if err != nil {
		return false
	}
	options, ok := found.Options().(*descriptorpb.MethodOptions)
	return ok && options.GetIdempotencyLevel() != descriptorpb.MethodOptions_IDEMPOTENCY_UNKNOWN
}
