package main

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookcanary/hookcanary/internal/canary"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/deliver/message"
	"github.com/hookcanary/hookcanary/internal/jobs"
	"github.com/hookcanary/hookcanary/internal/ops/alarm"
	"github.com/hookcanary/hookcanary/internal/ops/delivery"
	"github.com/hookcanary/hookcanary/internal/ops/doctor"
	"github.com/hookcanary/hookcanary/internal/ops/health"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/report/site"
	"github.com/hookcanary/hookcanary/sandbox"
	"github.com/hookcanary/hookcanary/starter"
)

const defaultListen = "127.0.0.1:9233"

func init() { commands = append(commands, newServeCommand) }

type serveOptions struct {
	listen    string
	delegated []string
}

func newServeCommand(g *globals) *cobra.Command {
	var options serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the jobs on their schedules, until stopped",
		Long: "Run the jobs on their schedules, until stopped.\n\n" +
			"It is the work dir's home worker, and serves a front page, /healthz and /metrics. Unless TEMPORAL_ADDRESS is set,\n" +
			"it also runs a Temporal server on 127.0.0.1:7233, with its web UI on port 8233. Open runs resume after a restart.",
		Example: "  hookcanary serve --env-file secrets.env\n  temporal schedule trigger --schedule-id canary",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return stopped(cmd.Context(), serve(cmd.Context(), g, options))
		},
	}
	cmd.Flags().StringVar(&options.listen, "listen", "", "loopback `ADDRESS` of the front page, /healthz and /metrics (default "+defaultListen+")")
	cmd.Flags().StringSliceVar(&options.delegated, "delegate", nil, "`WORK` to leave to 'hookcanary worker': "+strings.Join(delegable, ", "))
	return cmd
}

// stopped drops the error of `serve` or `worker` after a signal, since that is their normal way to end.
func stopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func serve(ctx context.Context, g *globals, options serveOptions) error {
	delegated, err := schedule.Pick("--delegate", options.delegated, delegable)
	if err != nil {
		return err
	}
	c, err := g.loadOwn()
	if err != nil {
		return err
	}
	checks, err := checksFor(c, delegated)
	if err != nil {
		return err
	}
	address, err := health.Loopback(cmp.Or(options.listen, c.Listen, defaultListen))
	if err != nil && options.listen != "" {
		return usage.Errorf("--listen: %w", err)
	} else if err != nil {
		return c.Source.Errorf("listen", "%w", err)
	}
	redactLog()
	watchdog := alarm.NewWatchdog(c.Work, func(run result.Run) message.Message { return canary.Message(run, delivery.Footer(c)) })
	watchdog.Project = c.Project
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	go watchdog.Run(watching)
	for {
		err := serveUntilError(ctx, c, listenAddress{address: address, chosen: options.listen+c.Listen != ""}, delegated, checks, watchdog)
		// On a full disk, wait. After an exit a supervisor would restart `serve` in a loop, and each start would post again.
		if err == nil || usage.Is(err) || !watchdog.WaitForDiskSpace(ctx, err) {
			return err
		}
	}
}

// listenAddress is where `serve` answers HTTP. It is an error if an address that the user chose is taken, but not if the
// default is.
type listenAddress struct {
	address string
	chosen  bool
}

func serveUntilError(ctx context.Context, c *config.Config, at listenAddress, delegated []string, checks doctor.Options, watchdog *alarm.Watchdog) error {
	collectGarbageSooner()
	service, err := starter.Serve(ctx, c, delegated)
	if err != nil {
		return err
	}
	defer service.Close()
	watchdog.Follow(service.Alarms(), service.PingTemporal)

	monitor := health.Monitor{Jobs: jobs.All, Config: c, Live: func(ctx context.Context) []error {
		faults := append(service.Faults(ctx), alarm.CheckDisk(c.Work))
		if checks.Sandboxes {
			faults = append(faults, pingEngine(ctx))
		}
		return faults
	}}
	mux := http.NewServeMux()
	monitor.Register(mux)
	newSite(c, func(ctx context.Context, status *site.Status) {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		running, err := service.Running(ctx)
		status.Running = running
		for _, fault := range append(monitor.Live(ctx), err) {
			if fault != nil {
				status.Problems = append(status.Problems, secret.Redact(fault.Error()))
			}
		}
	}).Register(mux)
	if listener, err := net.Listen("tcp", at.address); err == nil {
		web := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
		defer func() { _ = web.Close() }()
		go func() { _ = web.Serve(listener) }()
		slog.Info("the front page is up, and answering /healthz and /metrics", "url", "http://"+listener.Addr().String())
	} else if at.chosen {
		return err
	} else {
		slog.Warn("no /healthz and no /metrics; choose another address with --listen", "cause", err)
	}

	// A failed check is only logged: it may be temporary, and it should not stop the other jobs.
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		logChecks(ctx, c, checks)
		slog.Info("serving", "jobs", strings.Join(checks.Scheduled, ","), "work", c.Work)
		monitor.Watch(ctx)
	}()
	if err = service.Run(ctx); err != nil {
		watchdog.Stopped(ctx, err)
	}
	return err
}

// checksFor returns the doctor's options for `serve`, or the error of a config with which a scheduled job could never run.
func checksFor(c *config.Config, delegated []string) (doctor.Options, error) {
	options := doctor.Options{Temporal: starter.CheckTemporal}
	scheduled, err := jobs.All.Scheduled(c)
	for _, job := range scheduled {
		options.Scheduled = append(options.Scheduled, job.Name)
		if !slices.Contains(delegated, job.Name) {
			options.Jobs = append(options.Jobs, job.Name)
		}
	}
	options.Sandboxes = slices.ContainsFunc(options.Jobs, jobs.All.NeedsSandboxes) && !slices.Contains(delegated, starter.Sandboxes)
	for _, name := range options.Jobs {
		if validate := jobs.All.Find(name).Validate; validate != nil && err == nil {
			err = validate(c)
		}
	}
	return options, err
}

func logChecks(ctx context.Context, c *config.Config, options doctor.Options) {
	for _, f := range jobs.All.Doctor(ctx, c, options).Checks {
		if f.Level != doctor.OK && ctx.Err() == nil {
			level := map[doctor.Level]slog.Level{doctor.Warn: slog.LevelWarn, doctor.Fail: slog.LevelError}[f.Level]
			slog.Log(ctx, level, f.Detail, "job", f.Job, "check", f.Check)
		}
	}
}

func pingEngine(ctx context.Context) error {
	engine, err := sandbox.Open("")
	if err != nil {
		return err
	}
	defer func() { _ = engine.Close() }()
	return engine.Ping(ctx)
}
