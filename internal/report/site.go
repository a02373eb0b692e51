package report

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// Register adds the list of the work dir's runs at /, and each run's page at /runs/ID/.
func Register(mux *http.ServeMux, work workdir.Dir) {
	mux.HandleFunc("GET /{$}", local(func(w http.ResponseWriter, _ *http.Request) {
		runs, err := evidence.Runs(work)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_ = templates.ExecuteTemplate(w, "runs.html", runs)
	}))
	mux.HandleFunc("GET /runs/{id}/{$}", local(func(w http.ResponseWriter, r *http.Request) {
		if id := r.PathValue("id"); filepath.IsLocal(id) {
			http.ServeFile(w, r, work.Run(id, PageFile))
		} else {
			http.NotFound(w, r)
		}
	}))
}

// local answers only requests from this machine. It also refuses any Host but localhost or a loopback address, since a web
// page could otherwise read the reports through DNS rebinding.
func local(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		peer, _ := netip.ParseAddrPort(r.RemoteAddr)
		host := (&url.URL{Host: r.Host}).Hostname()
		if !peer.Addr().IsLoopback() || !strings.EqualFold(host, "localhost") && !net.ParseIP(host).IsLoopback() {
			http.Error(w, "reports are served on loopback only: open them at localhost, if need be through a tunnel", http.StatusForbidden)
			return
		}
		next(w, r)
	}
}
