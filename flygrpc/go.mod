module github.com/flyball-go/flyball/flygrpc

go 1.26.0

require (
	google.golang.org/grpc v1.85.0
	google.golang.org/protobuf v1.36.12
)

require (
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/text v0.43.0 // indirect
)

require (
	github.com/flyball-go/flyball v0.0.0-20261229173948-3e248357b08c
	golang.org/x/net v0.60.0 // indirect
	google.golang.org/genproto/googleapis/rpc v0.0.0-20260817212433-ac3dfec99bb1 // indirect
)
