package workload

import (
	"errors"
	"io"
	"log"
	"net"
	"net/http"
)

// OverHTTP puts serve behind a loopback server.
func OverHTTP(serve Task) (Task, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	handler := func(w http.ResponseWriter, _ *http.Request) {
		if err := serve(); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_, _ = io.WriteString(w, "ok\n") // The client reports a broken connection.
	}
	// Running out of descriptors shows as failed attempts, and needs no log.
	server := &http.Server{Handler: http.HandlerFunc(handler), ErrorLog: log.New(io.Discard, "", 0)}
	go func() { panic(server.Serve(listener)) }()

	// The default of two idle connections would make this a test of dialling.
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1 << 14}}
	url := "http://" + listener.Addr().String()
	return func() error {
		resp, err := client.Get(url)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, resp.Body)
		if resp.StatusCode != http.StatusOK {
			err = errors.New(resp.Status)
		}
		return errors.Join(err, resp.Body.Close())
	}, nil
}
