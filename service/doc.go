// Package service is for writing an adapter to a protocol, as flyhttp and flygrpc are
// written. Programs that use those have no need of it.
//
// A [Client] keeps a limiter for each server that it calls, keeps to its quotas, and
// times the retries of refused calls. A [Server] admits calls through a limiter and a
// queue, and sheds those that it can't serve. An adapter only says how each call went:
// with nil, an error, or an error marked by [flyball.Overloaded] or [OverQuota].
package service
