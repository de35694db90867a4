package flynats_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/flyball-go/flyball/flynats"
)

func Example() {
	js, stop := connect()
	defer stop()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	orders := must(js.CreateStream(ctx, jetstream.StreamConfig{Name: "orders", Subjects: []string{"orders"}, Retention: jetstream.WorkQueuePolicy}))
	must(js.CreateStream(ctx, jetstream.StreamConfig{Name: "rejects", Subjects: []string{"rejects"}}))
	must(js.Publish(ctx, "orders", []byte("one kettle")))

	err := flynats.Worker{
		Consumer: must(orders.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: "packers", MaxAckPending: -1})),
		History:  must(js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: "packers"})),
		SetAside: flynats.Republish(js, "rejects"),
		Handle: func(_ context.Context, msg jetstream.Msg) error {
			fmt.Printf("packed %s\n", msg.Data())
			cancel() // a real worker carries on
			return nil
		},
	}.Run(ctx)
	fmt.Println(err)
	// Output:
	// packed one kettle
	// context canceled
}

// connect stands in for nats.Connect, with a server inside this process.
func connect() (js jetstream.JetStream, stop func()) {
	dir := must(os.MkdirTemp("", "flynats"))
	s := must(server.NewServer(&server.Options{JetStream: true, StoreDir: dir, DontListen: true, NoSigs: true}))
	s.Start()
	s.ReadyForConnections(time.Minute)
	nc := must(nats.Connect("", nats.InProcessServer(s)))
	return must(jetstream.New(nc)), func() {
		nc.Close()
		s.Shutdown()
		_ = os.RemoveAll(dir)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return v
}
