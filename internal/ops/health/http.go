package health

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/ops/job"
	"github.com/hookcanary/hookcanary/internal/platform/build"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/ledger"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// Monitor serves /healthz and /metrics. Both are worked out on each request, so a restart loses nothing.
type Monitor struct {
	Jobs   job.List
	Config *config.Config
	// Live returns what is wrong with the running process, such as a server that does not answer.
	Live func(context.Context) []error
}

// Loopback completes an address such as :9233 or 9233. It refuses one that other machines could reach, since what is
// served there has no authentication.
func Loopback(address string) (string, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(strings.TrimSpace(address))
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil || !net.ParseIP(host).IsLoopback() {
		return "", fmt.Errorf("%q is not a loopback address with a port, such as 127.0.0.1:9233", address)
	}
	return net.JoinHostPort(host, port), nil
}

// Register adds the two routes.
func (m Monitor) Register(mux *http.ServeMux) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheus.CollectorFunc(m.collect))
	// The default registry has the metrics of the process and of the Temporal SDK.
	mux.Handle("GET /metrics", promhttp.HandlerFor(prometheus.Gatherers{registry, prometheus.DefaultGatherer}, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		report := m.check(r.Context())
		w.Header().Set("Content-Type", "application/json")
		if !report.Healthy {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_ = disk.EncodeJSON(w, report)
	})
}

func (m Monitor) check(ctx context.Context) Report {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	report, err := Check(m.Jobs, m.Config.Latest(), time.Now())
	for _, err := range append(m.Live(ctx), err) {
		if err != nil {
			report.Healthy, report.Problems = false, append(report.Problems, excerpt.Line(err.Error()))
		}
	}
	return report
}

func gauge(name, help string, labels ...string) func(chan<- prometheus.Metric, float64, ...string) {
	desc := prometheus.NewDesc("hookcanary_"+name, help, labels, nil)
	return func(out chan<- prometheus.Metric, value float64, values ...string) {
		if metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, values...); err == nil {
			out <- metric
		}
	}
}

// The job's label is called "name", because Prometheus reserves "job".
var (
	healthy     = gauge("healthy", "1 when /healthz answers 200.")
	buildTime   = gauge("build_timestamp_seconds", "When this build's commit was made; 0 if unknown.", "version")
	project     = gauge("project_info", "The project that all these metrics are about.", "project")
	overdue     = gauge("job_overdue", "1 when the job has missed its time.", "name")
	paused      = gauge("job_paused", "1 when the job's schedule is paused.", "name")
	undelivered = gauge("job_failed_deliveries", "Deliveries of the job's last run that failed for good.", "name")
	nextRun     = gauge("job_next_run_timestamp_seconds", "When the job next runs.", "name")
	lastRun     = gauge("job_last_run_timestamp_seconds", "When the job last ended.", "name")
	lastExit    = gauge("job_last_exit_code", "The exit code of the job's last run.", "name")
	cliVerdict  = gauge("cli_verdict", "1 for the CLI's latest verdict, and 0 for the others.", "channel", "cli", "verdict")
	cliBroken   = gauge("cli_broken", "1 from a FAIL until the CLI recovers.", "channel", "cli")
	// A fleet can have thousands of repositories, so each has only these two series.
	repositoryBroken = gauge("repository_broken", "1 while a rule fails in the fleet's repository.", "repository")
	repositoryProven = gauge("repository_proven", "1 while the fleet's repository has passed all that is asked of it.", "repository")
)

func (m Monitor) collect(out chan<- prometheus.Metric) {
	report := m.check(context.Background())
	healthy(out, boolValue(report.Healthy))
	project(out, 1, report.Project)
	buildTime(out, float64(max(0, build.Date().Unix())), build.Version())
	for _, job := range report.Jobs {
		overdue(out, boolValue(job.Overdue), job.Name)
		paused(out, boolValue(job.Paused), job.Name)
		undelivered(out, float64(len(job.Undelivered)), job.Name)
		if !job.Next.IsZero() {
			nextRun(out, float64(job.Next.Unix()), job.Name)
		}
		if job.Last != nil {
			lastRun(out, float64(job.Last.Finished.Unix()), job.Name)
			lastExit(out, float64(job.Last.Exit), job.Name)
		}
	}
	m.collectFleet(out, report.Project)
	for _, channel := range []result.Channel{result.Stable, result.Beta} {
		c := m.Config.Latest()
		l, _, err := ledger.Open(c.Work, channel, ledger.Owner{Project: c.Project, FormerProject: c.FormerProject})
		if err != nil {
			continue
		}
		for label, last := range l.Latest() {
			cliBroken(out, boolValue(!last.BrokenSince.IsZero()), string(channel), label)
			for _, v := range []result.Verdict{result.Pass, result.Fail, result.Error, result.Inconclusive, result.Skipped} {
				cliVerdict(out, boolValue(v == last.Verdict), string(channel), label, string(v))
			}
		}
	}
}

func (m Monitor) collectFleet(out chan<- prometheus.Metric, fleet string) {
	// The error is ignored here, since hookcanary_healthy reports an unreadable ledger.
	overview, _ := ledger.ReadOverview(m.Config.Work, time.Now())
	for _, p := range overview.Projects {
		if p.Repository != nil && p.Fleet == fleet {
			repositoryBroken(out, boolValue(p.Verdict() == result.Fail), p.Title())
			repositoryProven(out, boolValue(p.Verdict() == result.Pass), p.Title())
		}
	}
}

func boolValue(when bool) float64 {
	if when {
		return 1
	}
	return 0
}
