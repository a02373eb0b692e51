package starter

import (
	"log/slog"
	"sync"
	"time"

	"github.com/uber-go/tally/v4"
	"github.com/uber-go/tally/v4/prometheus"
	"go.temporal.io/sdk/client"
	sdktally "go.temporal.io/sdk/contrib/tally"
)

// sdkMetrics puts the Temporal SDK's metrics into Prometheus's default registry, for as long as the process lives.
var sdkMetrics = sync.OnceValue(func() client.MetricsHandler {
	reporter := prometheus.NewReporter(prometheus.Options{
		DefaultTimerType: prometheus.HistogramTimerType,
		// The default is to panic.
		OnRegisterError: func(err error) { slog.Warn("dropping a metric of the Temporal SDK", "cause", err) },
	})
	scope, _ := tally.NewRootScope(tally.ScopeOptions{
		CachedReporter: reporter, Separator: prometheus.DefaultSeparator, SanitizeOptions: &sdktally.PrometheusSanitizeOptions,
		OmitCardinalityMetrics: true,
	}, time.Second)
	return sdktally.NewMetricsHandler(sdktally.NewPrometheusNamingScope(scope))
})
