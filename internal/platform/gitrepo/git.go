// Package gitrepo drives the git command: the history of a folder, and a private clone to fetch into and push from.
package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
)

// passed is the part of the environment that a child process gets: no credential, and nothing that points git at another
// repository.
var passed = []string{
	"PATH", "TMPDIR", "LANG", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "no_proxy", "all_proxy",
}

// Command makes a child process that has only the path, proxy and CA settings of this one, and that ends,
// with all that it started, when ctx does.
func Command(ctx context.Context, dir, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, []string{}, 5*time.Second
	for _, name := range passed {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// git runs git in a folder. Its settings, in pairs, travel in the environment, so one may hold a token.
type git struct {
	dir      string
	env      []string
	settings []string
}

func (g git) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := Command(ctx, g.dir, "git", args...)
	settings := slices.Concat([]string{"core.hooksPath", os.DevNull, "core.fsmonitor", "false", "log.showSignature", "false"}, g.settings)
	cmd.Env = append(cmd.Env, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_LITERAL_PATHSPECS=1", "GIT_CONFIG_COUNT="+strconv.Itoa(len(settings)/2))
	for i := 0; i < len(settings); i += 2 {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i/2, settings[i]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i/2, settings[i+1]))
	}
	cmd.Env = append(cmd.Env, g.env...)
	return cmd
}

func (g git) run(ctx context.Context, args ...string) (string, error) {
	return g.feed(ctx, nil, args...)
}

// feed is run with names on the standard input, each ended by a zero byte.
func (g git) feed(ctx context.Context, names []string, args ...string) (string, error) {
	cmd := g.command(ctx, args...)
	if len(names) > 0 {
		cmd.Stdin = strings.NewReader(strings.Join(names, "\x00") + "\x00")
	}
	out, err := cmd.Output()
	if exit := new(exec.ExitError); errors.As(err, &exit) && ctx.Err() == nil {
		return "", fmt.Errorf("git %s: %s (%w)", args[0], excerpt.Line(excerpt.Tail(string(exit.Stderr), 4)), err)
	}
	if err != nil {
		return "", fmt.Errorf("git %s: %w", args[0], errors.Join(ctx.Err(), err))
	}
	return string(bytes.TrimSuffix(out, []byte("\n"))), nil
}

func splitNames(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}
