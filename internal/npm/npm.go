// Package npm asks an npm registry which versions of a package exist, without installing anything.
package npm

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const maxDocument = 256 << 20

// ErrNotFound means that the registry has no such package, tag or version.
var ErrNotFound = errors.New("not in the registry")

// Registry is one npm registry.
type Registry struct {
	address string
	client  *http.Client
}

// New returns the registry at address. The certificates in caBundle are trusted beside the system's.
func New(address string, caBundle []byte) Registry {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if roots, err := x509.SystemCertPool(); err == nil && roots.AppendCertsFromPEM(caBundle) {
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return Registry{address: strings.TrimSuffix(address, "/") + "/", client: &http.Client{Transport: transport, Timeout: 2 * time.Minute}}
}

// Package is what the registry knows of a package.
type Package struct {
	Tags      map[string]string   `json:"dist-tags"`
	Published map[string]struct{} `json:"versions"`
}

// Package fetches the package's tags and versions.
func (r Registry) Package(ctx context.Context, name string) (Package, error) {
	return get[Package](ctx, r, name, url.PathEscape(name))
}

// Tags fetches the package's dist-tags alone, which is far less to read. Not every mirror can answer it.
func (r Registry) Tags(ctx context.Context, name string) (map[string]string, error) {
	return get[map[string]string](ctx, r, name, "-/package/"+url.PathEscape(name)+"/dist-tags")
}

func get[T any](ctx context.Context, r Registry, name, path string) (T, error) {
	var document T
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.address+path, nil)
	if err != nil {
		return document, err
	}
	request.Header.Set("Accept", "application/vnd.npm.install-v1+json, application/json;q=0.8")
	response, err := r.client.Do(request)
	if err != nil {
		return document, err
	}
	defer func() { _ = response.Body.Close() }()
	switch response.StatusCode {
	case http.StatusOK:
		if err := json.NewDecoder(io.LimitReader(response.Body, maxDocument)).Decode(&document); err != nil {
			return document, fmt.Errorf("the registry's answer for %s: %w", name, err)
		}
		return document, nil
	case http.StatusNotFound:
		return document, fmt.Errorf("package %s is %w", name, ErrNotFound)
	default:
		return document, fmt.Errorf("the registry answered %s for %s", response.Status, name)
	}
}

// Versions lists the published versions in semver's order, oldest first, pre-releases included.
func (p Package) Versions() []string {
	versions := slices.DeleteFunc(slices.Collect(maps.Keys(p.Published)), func(v string) bool { return !IsVersion(v) })
	slices.SortFunc(versions, Compare)
	return versions
}
