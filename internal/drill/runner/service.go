package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/drill/judge"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
)

//go:embed scripts/ready.sh
var readyScript string

const (
	defaultReady = time.Minute
	defaultStop  = 30 * time.Second
	logLines     = 10
	logBytes     = 32 << 10

	// startScript is the adapter through which a service starts. Its first argument is the file for its PID.
	startScript = `mkdir -p "$` + drill.VarData + `" && echo $$ >"$0" && exec "$@"`
	tcpScript   = `exec 3<>"/dev/tcp/$1/$2"`
	httpScript  = `code=$(curl -sS --noproxy '*' -o /dev/null -w '%{http_code}' --url "$1"); echo "status $code"; [[ $code == 2* ]]`
)

// service is one start of a service.
type service struct {
	name string
	drill.Service
	spec    command.Spec
	pidFile string
	// wanted is set while the drill expects the service to be running.
	wanted  bool
	release context.CancelCauseFunc
	// ran and err are set once ended is closed.
	ended chan struct{}
	ran   command.Result
	err   error

	mu  sync.Mutex
	log []byte
}

func (s *service) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = append(s.log[max(0, len(s.log)-logBytes):], p...)
	return len(p), nil
}

func (s *service) over() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

// await waits for the record of a service whose processes are gone.
func (s *service) await(ctx context.Context) error {
	select {
	case <-s.ended:
		return s.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *service) ending() string {
	return fmt.Sprint("it ended by itself, with exit code ", s.ran.ExitCode)
}

func (r *runner) logs() map[string]string {
	logs := map[string]string{}
	for name, s := range r.services {
		s.mu.Lock()
		logs[name] = excerpt.Tail(string(s.log), logLines)
		s.mu.Unlock()
	}
	return logs
}

// declared returns a service's name in the letter case that the services section has.
func (r *runner) declared(name string) string {
	names := slices.Sorted(maps.Keys(r.File.Services))
	return names[slices.IndexFunc(names, func(declared string) bool { return strings.EqualFold(declared, name) })]
}

func (r *runner) operate(ctx context.Context, step drill.Step) error {
	signal := "TERM"
	if len(step.Kill) > 0 {
		signal = "KILL"
	}
	for _, name := range slices.Concat(step.Stop, step.Kill, step.Restart) {
		if s := r.services[r.declared(name)]; s != nil && s.wanted {
			if err := r.end(ctx, s, signal, step.Timeout.Or(defaultStop)); err != nil || !judge.Passed(r.facts.Checks) {
				return err
			}
		}
	}
	// All start before any is awaited, since the members of a cluster wait for each other.
	var started []*service
	for _, name := range slices.Concat(step.Start, step.Restart) {
		s, err := r.start(ctx, r.declared(name))
		if s == nil {
			return err
		}
		started = append(started, s)
	}
	for _, s := range started {
		if err := r.awaitReady(ctx, s); err != nil || !judge.Passed(r.facts.Checks) {
			return err
		}
	}
	return nil
}

func (r *runner) end(ctx context.Context, s *service, signal string, patience time.Duration) error {
	s.wanted = false
	found, err := r.signal(ctx, signal, s.spec, s.pidFile, patience)
	if err == nil && found != stillRunning {
		err = s.await(ctx)
	}
	switch {
	case err != nil:
	case found == noneFound:
		r.that(s.MayExit, "service", s.name+" to be running until this step", s.ending())
	default:
		r.that(found == allEnded, "service", fmt.Sprintf("%s to end within %s of SIG%s", s.name, patience, signal), "it is still running")
	}
	return err
}

// start starts one service. It returns nil if it has started nothing.
func (r *runner) start(ctx context.Context, name string) (*service, error) {
	if old := r.services[name]; old != nil && old.wanted {
		found, err := r.signal(ctx, "0", old.spec, old.pidFile, 0)
		if err != nil || !r.that(found == noneFound, "service", name+" to have ended", "it is still running") {
			return nil, err
		}
		if err := old.await(ctx); err != nil {
			return nil, err
		}
	}
	s := &service{name: name, Service: r.File.Services[name], pidFile: "/var/tmp/." + rand.Text() + ".pid", wanted: true, ended: make(chan struct{})}
	s.spec = r.spec(s.Program, drill.Values{drill.VarService: name, drill.VarData: "/var/tmp/data-" + name})
	// If something already answers the readiness check, it would be mistaken for the service.
	if s.Ready.Run == "" {
		early, err := r.run(ctx, r.readiness(s, 0))
		if err != nil || early.ExitCode == 0 {
			r.that(err != nil, "service", "nothing to answer for "+name+" before it starts", "something already does")
			return nil, err
		}
	}
	s.spec.Adapter = slices.Concat(command.Shell(startScript), []string{s.pidFile}, s.spec.Adapter)
	s.spec.Watch, s.spec.Folder, s.spec.Timeout = s, filepath.Join(r.folder, name), r.Deadline
	ctx, s.release = context.WithCancelCause(ctx)
	r.services[name] = s
	box := r.box
	go func() {
		defer close(s.ended)
		s.ran, s.err = command.Run(ctx, box, s.spec)
	}()
	return s, nil
}

// readiness is the command that waits until a service is ready. With no time to wait, it checks once.
func (r *runner) readiness(s *service, patience time.Duration) command.Spec {
	values := drill.Values(s.spec.Env)
	look := drill.Bash(s.Ready.Run)
	switch address := values.Expand(s.Ready.TCP); {
	case s.Ready.TCP != "":
		i := strings.LastIndex(address, ":")
		look = drill.Bash(tcpScript, cmp.Or(strings.Trim(address[:max(0, i)], "[]"), "127.0.0.1"), address[i+1:])
	case s.Ready.HTTP != "":
		look = drill.Bash(httpScript, values.Expand(s.Ready.HTTP))
	}
	return command.Spec{
		Argv: drill.Bash(readyScript, append([]string{seconds(patience)}, look...)...), Env: values, Dir: s.spec.Dir, User: s.spec.User,
		Hidden: command.Merge(r.online, map[string]string{markVar: rand.Text()}), Timeout: 2*patience + time.Minute,
	}
}

func (r *runner) awaitReady(ctx context.Context, s *service) error {
	patience := s.Ready.Within.Or(defaultReady)
	spec := r.readiness(s, patience)
	spec.Folder = filepath.Join(r.folder, s.name+".ready")
	waiting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		select {
		case <-s.ended:
			stop(fmt.Errorf("%s ended", s.name))
		case <-waiting.Done():
		}
	}()
	looked, err := r.run(waiting, spec)
	expected := fmt.Sprintf("%s to be ready within %s", s.name, patience)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case s.over() && s.err != nil:
		return s.err
	case s.over():
		s.wanted = false
		r.that(false, "not_ready", expected, s.ending()+"; a service must stay in the foreground")
		return nil
	case err == nil:
		r.that(looked.ExitCode == 0, "not_ready", expected, "its last check said: "+cmp.Or(looked.Stopped, excerpt.Tail(looked.Stdout, 5)))
	}
	return err
}

func (s *service) lost() bool { return s.wanted && !s.MayExit && s.over() }

func (r *runner) lostService() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.services)), (*service).lost)
}

// watchServices fails the step if a service has ended by itself. An exit is noticed with some delay, so after the last step
// each service is checked directly.
func (r *runner) watchServices(ctx context.Context, ask bool) error {
	for _, name := range slices.Sorted(maps.Keys(r.services)) {
		s := r.services[name]
		if ask && s.wanted && !s.MayExit {
			found, err := r.signal(ctx, "0", s.spec, s.pidFile, 0)
			if err == nil && found == noneFound {
				err = s.await(ctx)
			}
			if err != nil {
				return err
			}
		}
		if s.lost() {
			if s.err != nil {
				return s.err
			}
			r.that(false, "service", name+" to keep running", s.ending())
		}
	}
	return nil
}
