package site

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/hookcanary/hookcanary/internal/report"
)

var contentTypes = map[string]string{".html": "text/html; charset=utf-8", ".svg": "image/svg+xml", ".xml": "application/atom+xml"}

// Register adds the site at /, and each run's page at /runs/ID/.
func (s *Site) Register(mux *http.ServeMux) {
	mux.HandleFunc("GET /{$}", loopbackOnly(s.serveFile))
	mux.HandleFunc("GET /{name}", loopbackOnly(s.serveFile))
	mux.HandleFunc("GET /runs/{id}/{$}", loopbackOnly(func(w http.ResponseWriter, r *http.Request) {
		if id := r.PathValue("id"); filepath.IsLocal(id) {
			respond(w, r, report.PageFile, (&view{work: s.Work}).runPage(id))
		} else {
			http.NotFound(w, r)
		}
	}))
}

func (s *Site) serveFile(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(r.PathValue("name"), frontPage)
	switch files, err := s.read(r.Context(), "").files(name); {
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	case files[name] == nil:
		http.NotFound(w, r)
	default:
		respond(w, r, name, files[name])
	}
}

func respond(w http.ResponseWriter, r *http.Request, name string, render file) {
	var content bytes.Buffer
	if err := render(&content); errors.Is(err, fs.ErrNotExist) {
		http.NotFound(w, r)
		return
	} else if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	w.Header().Set("Cache-Control", "no-cache")
	_, _ = content.WriteTo(w)
}

// loopbackOnly answers only requests from this machine. It also refuses any Host but localhost or a loopback address, since a web
// page could otherwise read the reports through DNS rebinding.
func loopbackOnly(next http.HandlerFunc) http.HandlerFunc {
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
