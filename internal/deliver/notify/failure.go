// Package notify posts messages to the channels, keeps issues and pull requests on GitHub, and pings a heartbeat URL.
// Each call makes one attempt; Retry says whether and when to make another.
package notify

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
)

const requestTimeout = 30 * time.Second

// requestError is an HTTP response other than a success, or a bad setting with which no request can succeed. permanent means that
// a retry is useless, and after is how long the service asked us to wait.
type requestError struct {
	message   string
	permanent bool
	after     time.Duration
}

func (r *requestError) Error() string { return r.message }

func responseError(response *http.Response, reason string) *requestError {
	r := &requestError{message: "answered " + strconv.Itoa(response.StatusCode)}
	if reason = excerpt.Line(reason); reason != "" {
		r.message += ": " + reason
	}
	status, header := response.StatusCode, response.Header
	seconds, err := strconv.Atoi(header.Get("Retry-After"))
	reset, _ := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
	switch {
	case err == nil:
		r.after = time.Duration(seconds) * time.Second
	case header.Get("X-Ratelimit-Remaining") == "0":
		r.after = max(time.Second, time.Until(time.Unix(reset, 0)))
	case status == http.StatusTooManyRequests:
		r.after = time.Minute
	default:
		r.permanent = status < 500 && status != http.StatusRequestTimeout
	}
	return r
}

// Retry reports whether an attempt that failed with err should be retried, and how long the service asked to wait first, which is
// zero if it did not say. It also understands the errors that GitHub.Client returns.
func Retry(err error) (after time.Duration, retryable bool) {
	var r *requestError
	if errors.As(fromGitHub(err), &r) {
		return r.after, !r.permanent
	}
	return 0, true
}

func fromGitHub(err error) error {
	var (
		primary   *github.RateLimitError
		secondary *github.AbuseRateLimitError
		other     *github.ErrorResponse
	)
	switch {
	case errors.As(err, &primary):
		return &requestError{message: "the rate limit is used up", after: max(time.Second, time.Until(primary.Rate.Reset.Time))}
	case errors.As(err, &secondary):
		r := &requestError{message: "a secondary rate limit was hit", after: time.Minute}
		if secondary.RetryAfter != nil {
			r.after = *secondary.RetryAfter
		}
		return r
	case errors.As(err, &other) && other.Response != nil:
		return responseError(other.Response, other.Message)
	}
	return err
}

// successOnly is a transport that turns every response but 2xx into an error. That keeps the service's own reason, which slack-go
// drops, and it stops at a redirect: Slack sends a mistyped webhook to a page that answers 200.
type successOnly struct{}

func (successOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil || response.StatusCode/100 == 2 {
		return response, err
	}
	defer func() { _ = response.Body.Close() }()
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 200))
	return nil, responseError(response, string(reason))
}

var successOnlyClient = &http.Client{Transport: successOnly{}, Timeout: requestTimeout}

// withoutURL replaces the URL in an error, which is a secret, with the service's name.
func withoutURL(service string, err error) error {
	if err == nil {
		return nil
	}
	var withURL *url.Error
	if errors.As(err, &withURL) {
		err = withURL.Err
	}
	return fmt.Errorf("%s: %w", service, err)
}

// checkURL requires an http or https URL. Its error gives the setting's name and never its value, which is a secret.
func checkURL(name, value string) error {
	if value == "" {
		return &requestError{message: name + " is not set", permanent: true}
	}
	if u, err := url.Parse(value); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return &requestError{message: name + " is not an http or https URL", permanent: true}
	}
	return nil
}
