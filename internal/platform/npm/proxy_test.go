package npm

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The registry is laid out as a code host's is: its tarballs are outside its own path, and redirect to a storage service.
func TestTheProxyLendsTheLoginForPackagesOnly(t *testing.T) {
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, "tarball, with the login %q", r.Header.Get("Authorization"))
	}))
	defer storage.Close()
	var asked []string
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked = append(asked, r.URL.EscapedPath())
		switch {
		case r.Header.Get("Authorization") != "Bearer the-token":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/npm/@a/b":
			_, _ = fmt.Fprintf(w, `[{"tarball": "http:\/\/%s/download/7"}, {"tarball": "https://elsewhere.invalid/b.tgz"}]`, r.Host)
		default:
			http.Redirect(w, r, storage.URL, http.StatusFound)
		}
	}))
	defer host.Close()
	t.Setenv("TEST_TOKEN", "the-token")
	registry, err := New(host.URL+"/npm", "TEST_TOKEN", nil)
	require.NoError(t, err)
	proxy := NewProxy(Registries{Default: registry}, url.URL{Scheme: "http", Host: "proxy", Path: "/key/"})
	ask := func(method, path string) *httptest.ResponseRecorder {
		answer := httptest.NewRecorder()
		proxy.ServeHTTP(answer, httptest.NewRequest(method, path, nil))
		return answer
	}

	for _, path := range []string{"/key/download/7", "/key/-/whoami", "/key/..", "/key/@a/..", "/key/%2e%2e/-/x.tgz", "/key/", "/@a%2fb"} {
		assert.Equal(t, http.StatusNotFound, ask(http.MethodGet, path).Code, path)
	}
	assert.Equal(t, http.StatusNotFound, ask(http.MethodPut, "/key/@a%2fb").Code)
	assert.Empty(t, asked)

	assert.JSONEq(t, `[{"tarball": "http://proxy/key/download/7"}, {"tarball": "https://elsewhere.invalid/b.tgz"}]`, ask(http.MethodGet, "/key/@a%2fb").Body.String())
	for _, path := range []string{"/key/download/7", "/key/locked/-/locked-1.0.0.tgz"} {
		assert.Equal(t, `tarball, with the login ""`, ask(http.MethodGet, path).Body.String(), path)
	}
	assert.Equal(t, []string{"/npm/@a%2Fb", "/download/7", "/npm/locked/-/locked-1.0.0.tgz"}, asked)
}

func TestABadAddressIsRefusedWithoutItsPassword(t *testing.T) {
	for _, address := range []string{"mirror.example/npm", "https://me:pass/word@mirror.example", "ftp://mirror.example"} {
		_, err := New(address, "TEST_TOKEN", nil)
		require.ErrorContains(t, err, "sandbox.registry", address)
		assert.NotContains(t, err.Error(), "word")
	}
}
