// Package postgres starts a throwaway PostgreSQL on loopback, for tests and benchmarks.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// ErrMissing means that PostgreSQL is not installed.
var ErrMissing = errors.New("PostgreSQL's initdb and pg_ctl are not installed")

// A Server has a folder of its own, which Stop removes.
type Server struct {
	URL      string
	bin, dir string
}

// Start returns a server that is ready. Settings are of the form name=value.
func Start(ctx context.Context, settings ...string) (*Server, error) {
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	initdb, err := exec.LookPath("initdb")
	if len(debian) > 0 {
		initdb = debian[len(debian)-1]
	} else if err != nil {
		return nil, ErrMissing
	}
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(free.Addr().String())
	_ = free.Close()

	s := &Server{URL: "postgres://postgres@127.0.0.1:" + port + "/postgres?sslmode=disable", bin: filepath.Dir(initdb)}
	s.dir, err = os.MkdirTemp("", "flyball-postgres")
	if err != nil {
		return nil, err
	}
	options := "-c " + strings.Join(append(settings, "listen_addresses=127.0.0.1", "unix_socket_directories=", "port="+port), " -c ")
	err = surrender(s.dir)
	if err == nil {
		err = s.run(ctx, "initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C")
	}
	if err == nil {
		err = s.run(ctx, "pg_ctl", "start", "--wait", "--log=log", "--options="+options)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.dir))
	}
	return s, nil
}

// Stop ends the server.
func (s *Server) Stop() error {
	return errors.Join(s.run(context.Background(), "pg_ctl", "stop", "--mode=immediate"), os.RemoveAll(s.dir))
}

func (s *Server) run(ctx context.Context, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, filepath.Join(s.bin, program), args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "PGDATA=data")
	demote(cmd)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, strconv.Quote(string(out)))
	}
	return nil
}
