package e2e

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/serviceerror"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/hookcanary/hookcanary/internal/ops/localserver"
)

const apiKey = "the-temporal-api-key"

// guardedServer is the real Temporal server behind a front end that speaks TLS and wants an API key, since the
// development server does neither.
type guardedServer struct {
	address, caFile string
	revoked         atomic.Bool
	// starting makes it answer calls about schedules as a server does that has not yet loaded its namespaces.
	starting atomic.Bool
}

func newGuardedServer(t *testing.T) *guardedServer {
	server, err := localserver.Start(t.Context(), localserver.Options{Binary: temporalBinary(t), Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	plain := &http.Transport{Protocols: new(http.Protocols)}
	plain.Protocols.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server.Address})
	proxy.Transport, proxy.ErrorLog = plain, log.New(io.Discard, "", 0)

	g := &guardedServer{caFile: filepath.Join(t.TempDir(), "ca.pem")}
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch key := r.Header.Get("Authorization"); {
		case key == "":
			fail(w, status.New(codes.Unauthenticated, "Request unauthorized."))
		case g.starting.Load() && strings.HasSuffix(r.URL.Path, "Schedule"):
			fail(w, serviceerror.ToStatus(serviceerror.NewNamespaceNotFound("default")))
		// As on a server with an authorizer, a key's rights are not checked for these two calls.
		case strings.HasSuffix(r.URL.Path, "/GetSystemInfo"), strings.HasSuffix(r.URL.Path, "Health/Check"), key == "Bearer "+apiKey && !g.revoked.Load():
			proxy.ServeHTTP(w, r)
		default:
			fail(w, status.New(codes.PermissionDenied, "Request unauthorized."))
		}
	}))
	front.EnableHTTP2, front.Config.ErrorLog = true, proxy.ErrorLog
	front.StartTLS()
	t.Cleanup(front.Close)
	g.address = front.Listener.Addr().String()
	require.NoError(t, os.WriteFile(g.caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), 0o600))
	return g
}

func fail(w http.ResponseWriter, answer *status.Status) {
	details, _ := proto.Marshal(answer.Proto())
	w.Header().Set("Content-Type", "application/grpc")
	w.Header().Set("Grpc-Status", fmt.Sprint(uint32(answer.Code())))
	w.Header().Set("Grpc-Message", answer.Message())
	w.Header().Set("Grpc-Status-Details-Bin", base64.RawStdEncoding.EncodeToString(details))
}

func TestAnOutsideServerWithTLSAndAnAPIKey(t *testing.T) {
	t.Parallel()
	server, s := newGuardedServer(t), newStation(t).configure(workingGuard, rarely+stableLeg)
	address, trust := "TEMPORAL_ADDRESS="+server.address, "TEMPORAL_TLS_SERVER_CA_CERT_PATH="+server.caFile
	const refused = "refused the credentials; check that TEMPORAL_API_KEY"
	for _, c := range []struct {
		env  []string
		want string
	}{
		{[]string{trust}, refused},
		{[]string{trust, "TEMPORAL_API_KEY=another-key"}, refused},
		{[]string{"TEMPORAL_API_KEY=" + apiKey}, "certificate signed by unknown authority"},
		{[]string{trust, "TEMPORAL_API_KEY=" + apiKey, "TEMPORAL_NAMESPACE=nowhere"}, "the namespace nowhere"},
	} {
		s.env = append(c.env, address)
		assert.Contains(t, s.start("run").exits(3).stderr.String(), c.want, c.env)
	}

	s.env = []string{address, trust, "TEMPORAL_API_KEY=" + apiKey}
	assert.Equal(t, map[string]string{"shell": "PASS"}, cells(s.run(0).CLIs[0]))
	serve := s.serve()
	status, body := s.get("/healthz")
	assert.Equal(t, http.StatusOK, status, body)

	server.revoked.Store(true)
	status, body = s.get("/healthz")
	assert.Equal(t, http.StatusServiceUnavailable, status)
	assert.Contains(t, body, refused)
	serve.stop()
	worker := s.start("worker").exits(3)
	assert.Contains(t, worker.stderr.String(), refused)
	assert.NotContains(t, body+serve.stderr.String()+worker.stderr.String(), apiKey)
}

func TestServeOutlastsAServerThatIsStillStarting(t *testing.T) {
	t.Parallel()
	server, s := newGuardedServer(t), newStation(t).configure(workingGuard, rarely+stableLeg)
	s.env = []string{"TEMPORAL_ADDRESS=" + server.address, "TEMPORAL_TLS_SERVER_CA_CERT_PATH=" + server.caFile, "TEMPORAL_API_KEY=" + apiKey}
	server.starting.Store(true)
	serve := s.serve()
	code, body := s.get("/healthz")
	assert.Equal(t, http.StatusServiceUnavailable, code)
	assert.Contains(t, body, "the schedule canary: Namespace default is not found")

	server.starting.Store(false)
	s.says(serve, "INFO scheduling job=canary")
	s.until("health", func() bool {
		code, _ := s.get("/healthz")
		return code == http.StatusOK
	})
}
