// Package npm talks to npm registries: it asks which versions of a package exist, and serves packages to a sandbox
// that must not see the registry's login.
package npm

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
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

	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

const (
	maxDocument     = 256 << 20
	documentTimeout = 2 * time.Minute
)

// ErrNotFound means that the registry has no such package, tag or version.
var ErrNotFound = errors.New("not in the registry")

// Registry is one npm registry, with this machine's login to it.
type Registry struct {
	// base ends in a slash, and holds no credentials.
	base     *url.URL
	tokenVar string
	// authorization is the header's value, and empty without a login.
	authorization string
	transport     http.RoundTripper
}

// New returns the registry at address. Its login is the token in the variable tokenVar, or else the address's own
// user:password. The certificates in caBundle are trusted beside the system's.
func New(address, tokenVar string, caBundle []byte) (Registry, error) {
	secret.AddURL(address)
	base, err := url.Parse(strings.TrimRight(strings.TrimSpace(address), "/") + "/")
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		// The address is not quoted, since a password in one that cannot be parsed cannot be masked.
		return Registry{}, usage.Errorf("an npm registry's address must be an http:// or https:// URL; see sandbox.registry, sandbox.scopes and npm_config_registry")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if roots, err := x509.SystemCertPool(); err == nil && roots.AppendCertsFromPEM(caBundle) {
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	r := Registry{base: base, tokenVar: tokenVar, transport: transport}
	if token := secret.Get(tokenVar); token != "" {
		r.authorization = "Bearer " + token
	} else if base.User != nil {
		password, _ := base.User.Password()
		encoded := base64.StdEncoding.EncodeToString([]byte(base.User.Username() + ":" + password))
		secret.Add(encoded)
		r.authorization = "Basic " + encoded
	}
	base.User = nil
	return r, nil
}

// Refused is the error for a request that the registry answered with 401 or 403. No retry mends it.
func (r Registry) Refused(name string) error {
	if r.authorization == "" {
		return usage.Errorf("the npm registry %s gives %s only with a login; set %s to a token that may read it", r.base, name, r.tokenVar)
	}
	return usage.Errorf("the npm registry %s refused the login, or does not let it read %s; set %s to a token that may", r.base, name, r.tokenVar)
}

func (r Registry) hosts(u *url.URL) bool { return u.Scheme == r.base.Scheme && u.Host == r.base.Host }

// loginTransport adds the login to requests for the registry's own host, so a redirect to a storage service gets none.
type loginTransport struct{ Registry }

func (t loginTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.authorization != "" && t.hosts(request.URL) {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", t.authorization)
	}
	return t.transport.RoundTrip(request)
}

func (r Registry) fetch(ctx context.Context, address string, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header = header
	return (&http.Client{Transport: loginTransport{r}}).Do(request)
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
	ctx, cancel := context.WithTimeout(ctx, documentTimeout)
	defer cancel()
	response, err := r.fetch(ctx, r.base.String()+path, http.Header{"Accept": {"application/vnd.npm.install-v1+json, application/json;q=0.8"}})
	if err != nil {
		return document, fmt.Errorf("the npm registry does not answer for %s: %w", name, err)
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
	case http.StatusUnauthorized, http.StatusForbidden:
		return document, r.Refused(name)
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

// Registries are a machine's registries: one for each scope that has its own, and one for all other packages.
type Registries struct {
	Default Registry
	// Scopes has keys such as "@acme".
	Scopes map[string]Registry
}

// For returns the registry of a package.
func (all Registries) For(name string) Registry {
	scope, _, _ := strings.Cut(name, "/")
	if registry, found := all.Scopes[scope]; found {
		return registry
	}
	return all.Default
}

// Package fetches a package's tags and versions from its registry.
func (all Registries) Package(ctx context.Context, name string) (Package, error) {
	return all.For(name).Package(ctx, name)
}
