package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/cgi"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

const fleetSize = 200

// remotes serves generated repositories on loopback, through git's own http-backend. Each has a hook of its own.
type remotes struct {
	*product
	addresses []string
}

func manyRepositories(p *product, _ *bare) []target {
	r := &remotes{product: p}
	forced := func(n int) *work {
		return &work{name: fmt.Sprint(n, " repositories"), before: r.start, do: r.fleet(n, false, "--force"), cold: n == fleetSize}
	}
	quiet := &work{name: fmt.Sprint("Quiet day for ", fleetSize), do: r.fleet(fleetSize, true), cold: true}
	return []target{atMost(11, forced(fleetSize), forced(fleetSize/10)), atMost(2, quiet, &work{name: "git ls-remote on each", do: r.listEach, cold: true})}
}

func (r *remotes) start(ctx context.Context) error {
	if r.addresses != nil {
		return nil
	}
	program, missing := exec.LookPath("git")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err = errors.Join(missing, err); err != nil {
		return err
	}
	root := filepath.Join(r.dir, "remotes")
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}
	go func() { _ = (&http.Server{Handler: backend, ReadHeaderTimeout: time.Minute}).Serve(listener) }()
	for i := range fleetSize {
		name := fmt.Sprint("r", i)
		r.addresses = append(r.addresses, fmt.Sprintf("http://%s/%s", listener.Addr(), name))
		commit := exec.CommandContext(ctx, "sh", "-ec", "git init -q -b main; git add -A; git -c user.name=bench -c user.email=bench@example.invalid commit -qm hooks")
		commit.Dir = filepath.Join(root, name)
		if err := cmp.Or(r.writeHooked("remotes/"+name, i), commit.Run()); err != nil {
			return err
		}
	}
	return nil
}

// fleet checks the first n repositories, and requires that all of them are gated, or that none is.
func (r *remotes) fleet(n int, gated bool, args ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		file := fmt.Sprint("fleet-", n, ".yaml")
		err := r.write(file, fmt.Sprintf("%sclis: claude@%s\nrepositories: [%s]\n", pushRule, r.pins["claude"], strings.Join(r.addresses[:n], ", ")))
		out, failure := r.output(ctx, append([]string{"fleet", "--config=" + file}, args...)...)
		var f result.Fleet
		if err := cmp.Or(err, failure, json.Unmarshal(out, &f)); err != nil {
			return err
		}
		if len(f.Repositories) != n || slices.ContainsFunc(f.Repositories, func(each result.Repository) bool { return each.Gated != gated }) {
			return fmt.Errorf("want %d repositories with gated: %t, and got:\n%.2000s", n, gated, out)
		}
		return nil
	}
}

func (r *remotes) listEach(ctx context.Context) error {
	for _, address := range r.addresses {
		if out, err := exec.CommandContext(ctx, "git", "ls-remote", address, "HEAD").Output(); err != nil || len(out) == 0 {
			return fmt.Errorf("git ls-remote %s gave %q: %w", address, out, err)
		}
	}
	return nil
}
