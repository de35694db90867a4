module github.com/flyball-go/flyball/flygrpc

go 1.26.0

require (
	github.com/flyball-go/flyball v0.0.0-20261230085646-2324575f84dd
	google.golang.org/genproto/googleapis/rpc v0.0.0-20260226221140-a57be14db171
	google.golang.org/grpc v1.81.1
	google.golang.org/protobuf v1.36.11
)

require (
	golang.org/x/net v0.51.0 // indirect
	golang.org/x/sys v0.42.0 // indirect
	golang.org/x/text v0.34.0 // indirect
)
