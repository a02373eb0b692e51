// Package localserver runs the temporal CLI's server on a SQLite file, on loopback, for as long as this process lives.
package localserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"go.temporal.io/api/namespace/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
)

const (
	host         = "127.0.0.1"
	startTimeout = 90 * time.Second
	// LogFile is the name of the server's log, in its folder.
	LogFile = "server.log"

	// lifeline is a shell script that ties the server's life to ours. It starts a background shell and then execs the server. When
	// stdin closes, as it does however this process ends, that shell kills the whole process group. SQLite loses no data by that.
	lifeline = `exec 4<&0 </dev/null; (read -r _ <&4; kill -s KILL 0) 3>&- & exec "$@" 4<&-`
)

// Options describe a server. Only Dir is needed.
type Options struct {
	// Binary is the temporal CLI; by default, the one on PATH, or else the pinned release.
	Binary string
	// Dir holds the server's file and log, and is made private.
	Dir string
	// Port and UIPort default to free ports.
	Port, UIPort int
	UI           bool
	// Retention is how long a closed run's history is kept; by default, 14 days.
	Retention time.Duration
	// NoBacklog promises that the task queues hold no task from an earlier server. The server then reads only one partition of
	// each, and the first activities start 0.1 s sooner.
	NoBacklog bool
}

// Server is a running server.
type Server struct {
	// Address is its host:port.
	Address string
	// UIURL is empty when it has no UI.
	UIURL string
	// Warnings are for the user, such as that an old file was set aside.
	Warnings []string

	log      string
	lifeline io.Closer
	exited   chan struct{}
}

// Start returns once the server answers. The context bounds only the start: the server runs until Stop.
func Start(ctx context.Context, o Options) (*Server, error) {
	binary, version, err := findCached(ctx, o.Binary, o.Dir)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	lock, err := lockFolder(ctx, o.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }()
	warnings, err := matchVersion(o.Dir, version)
	if err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		s, err := launch(binary, o, lock)
		if err != nil {
			return nil, err
		}
		if err = s.ready(ctx, cmp.Or(o.Retention, 14*24*time.Hour)); err == nil {
			s.Warnings = warnings
			return s, nil
		}
		s.Stop()
		// Retry, since another process can take a free port before the server binds it.
		if attempt == 3 || ctx.Err() != nil {
			return nil, fmt.Errorf("the local Temporal server did not start (deleting %s loses no run and no ledger): %w", o.Dir, err)
		}
	}
}

func launch(binary string, o Options, lock *os.File) (*Server, error) {
	port, err := freePort(o.Port, "temporal.port")
	if err != nil {
		return nil, err
	}
	s := &Server{Address: net.JoinHostPort(host, port), log: filepath.Join(o.Dir, LogFile), exited: make(chan struct{})}
	args := []string{
		"-c", lifeline, "sh", binary, "server", "start-dev", "--ip", host, "--port", port, "--log-level", "error",
		"--db-filename", filepath.Join(o.Dir, dbFile), "--sqlite-pragma", "journal_mode=WAL",
		"--dynamic-config-value", "history.transferProcessorMaxPollRPS=500",
		// Task priorities apply only within a partition, so write to just one. Without NoBacklog the others are still read, for
		// tasks that an earlier hookcanary left there.
		"--dynamic-config-value", "matching.numTaskqueueWritePartitions=1",
		// Describing a schedule is a query, and by default a second one at the same moment is refused.
		"--dynamic-config-value", "history.MaxBufferedQueryCount=100",
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false",
	}
	if o.NoBacklog {
		args = append(args, "--dynamic-config-value", "matching.numTaskqueueReadPartitions=1")
	}
	if o.UI {
		uiPort, err := freePort(o.UIPort, "temporal.uiPort")
		if err != nil {
			return nil, err
		}
		s.UIURL = "http://" + net.JoinHostPort(host, uiPort)
		args = append(args, "--ui-port", uiPort)
	} else {
		args = append(args, "--headless")
	}
	output, err := os.OpenFile(s.log, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = output.Close() }()

	cmd := exec.Command("/bin/sh", args...)
	// The server needs USER if the user ID has no name, as in a container.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + o.Dir, "USER=hookcanary"}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = output, output, []*os.File{lock}
	// In its own process group the server survives Ctrl-C, so that workflows can still clean up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if s.lifeline, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait()
		close(s.exited)
	}()
	return s, nil
}

// freePort checks that a port is free, so that another server on it is not taken for ours. For port 0 it chooses one.
func freePort(port int, setting string) (string, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	if err != nil {
		return "", fmt.Errorf("the local Temporal server needs port %d; free it, change %s, or set TEMPORAL_ADDRESS to use a server that is there: %w", port, setting, err)
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}

func (s *Server) ready(ctx context.Context, retention time.Duration) error {
	for {
		err := s.setRetention(ctx, retention)
		if err == nil {
			return nil
		}
		select {
		case <-s.exited:
			return s.Err()
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (s *Server) setRetention(ctx context.Context, retention time.Duration) error {
	// Try plain TCP first. gRPC waits a second after a refused connection, which is longer than the server takes to start.
	conn, err := net.Dial("tcp", s.Address)
	if err != nil {
		return err
	}
	_ = conn.Close()
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	c, err := client.DialContext(ctx, client.Options{HostPort: s.Address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	if err != nil {
		return err
	}
	defer c.Close()
	_, err = c.WorkflowService().UpdateNamespace(ctx, &workflowservice.UpdateNamespaceRequest{
		Namespace: client.DefaultNamespace,
		Config:    &namespace.NamespaceConfig{WorkflowExecutionRetentionTtl: durationpb.New(max(retention, 24*time.Hour))},
	})
	return err
}

// Stop ends the server and waits for it. It may be called more than once.
func (s *Server) Stop() {
	_ = s.lifeline.Close()
	<-s.exited
}

// Exited is closed once the server has ended, for whatever reason.
func (s *Server) Exited() <-chan struct{} { return s.exited }

// Err describes a server that has exited by itself.
func (s *Server) Err() error {
	text, _ := os.ReadFile(s.log)
	// Quote the end of the log, since the server's errors are long chains with the cause last.
	return fmt.Errorf("the server exited; the end of %s: %s", s.log, excerpt.Line(string(text[max(0, len(text)-290):])))
}
