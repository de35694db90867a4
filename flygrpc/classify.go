package flygrpc

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/flyball-go/flyball"
	"github.com/flyball-go/flyball/service"
)

// errFailed tells a limiter of a call that went wrong. No caller sees it.
var errFailed = errors.New("flygrpc: the call failed")

// classify says what the end of a client's call tells of the server's load.
func classify(err error, trailer metadata.MD) error {
	if err == nil || errors.Is(err, io.EOF) {
		return nil
	}
	s := status.Convert(err)
	wait, hasWait := pushbackWait(trailer)
	if !hasWait {
		wait, hasWait = retryDelay(s)
	}
	switch code := s.Code(); {
	case code == codes.ResourceExhausted && tooLarge(s.Message()):
		return errFailed
	case code == codes.ResourceExhausted:
		return service.OverQuota(errFailed, wait)
	case hasWait, code == codes.Unavailable, code == codes.DeadlineExceeded:
		return flyball.OverloadedFor(errFailed, wait)
	}
	return outcome(err)
}

// retryDelay reads google.rpc.RetryInfo.
func retryDelay(s *status.Status) (time.Duration, bool) {
	for _, detail := range s.Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok && info.GetRetryDelay().IsValid() {
			return info.GetRetryDelay().AsDuration(), true
		}
	}
	return 0, false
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

// tooLargeWords are those of gRPC's implementations for a message over a limit, which has no code to itself.
var tooLargeWords = []string{"larger than max", "larger than configured max", "too large", "exceeds maximum size", "exceeds the maximum configured"}

func tooLarge(message string) bool {
	message = strings.ToLower(message)
	return strings.Contains(message, "message") &&
		slices.ContainsFunc(tooLargeWords, func(words string) bool { return strings.Contains(message, words) })
}

// retriedByGRPC reports whether a service config has already had gRPC repeat a call that
// ended with err. Retries of ours would multiply with those.
func retriedByGRPC(cc *grpc.ClientConn, method string, err error) bool {
	policy := cc.GetMethodConfig(method).RetryPolicy
	return policy != nil && policy.RetryableStatusCodes[status.Code(err)]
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
