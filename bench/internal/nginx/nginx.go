// Package nginx runs a private nginx on loopback, for tests and benchmarks.
package nginx

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// config has one process, and keeps every file under the prefix. Its zones, conns
// and rate, count all clients together.
const config = `
daemon off;
master_process off;
pid nginx.pid;
error_log stderr crit;
events { worker_connections 4096; }
http {
	access_log off;
	client_body_temp_path body;
	proxy_temp_path proxy;
	fastcgi_temp_path fastcgi;
	uwsgi_temp_path uwsgi;
	scgi_temp_path scgi;
	limit_conn_zone $server_port zone=conns:1m;
	limit_req_zone $server_port zone=rate:1m rate=%dr/s;
	upstream backend { server %s; keepalive 512; }
	server {
		listen %s;
		location / {
			%s
			proxy_pass http://backend;
			proxy_http_version 1.1;
			proxy_set_header Connection "";
		}
	}
}
`

// A Server is a running nginx.
type Server struct {
	URL   string
	dir   string
	cmd   *exec.Cmd
	ended chan struct{}
}

// Start proxies to the address backend under limits, which are directives such as
// "limit_conn conns 8;" or "limit_req zone=rate;", where that zone allows rate
// requests a second. The error is [exec.ErrNotFound] if nginx is not installed.
func Start(backend, limits string, rate int) (*Server, error) {
	program, err := exec.LookPath("nginx")
	if err != nil {
		program, _ = exec.LookPath("/usr/sbin/nginx") // not on an ordinary user's PATH
	}
	if program == "" {
		return nil, err
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	addr := free.Addr().String()
	free.Close()
	dir, err := os.MkdirTemp("", "flyball-nginx")
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "nginx.conf")
	s := &Server{URL: "http://" + addr, dir: dir, ended: make(chan struct{})}
	s.cmd = exec.Command(program, "-p", dir, "-c", path, "-e", "stderr")
	var stderr strings.Builder
	s.cmd.Stderr = &stderr
	err = os.WriteFile(path, fmt.Appendf(nil, config, rate, backend, addr, limits), 0o600)
	if err == nil {
		err = s.cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	go func() {
		defer close(s.ended)
		_ = s.cmd.Wait() // it ends only by failing or being killed
	}()
	if !s.listens(addr) {
		s.Close()
		return nil, fmt.Errorf("nginx did not start: %s", &stderr)
	}
	return s, nil
}

func (s *Server) listens(addr string) bool {
	for range 1000 {
		if conn, err := net.Dial("tcp", addr); err == nil {
			conn.Close()
			return true
		}
		select {
		case <-s.ended:
			return false
		case <-time.After(10 * time.Millisecond):
		}
	}
	return false
}

// Close ends the server and removes its files.
func (s *Server) Close() {
	_ = s.cmd.Process.Kill() // it may have ended
	<-s.ended
	os.RemoveAll(s.dir)
}
