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

// refusal is a service's answer other than a success, or a setting with which no request can succeed.
type refusal struct {
	message   string
	permanent bool
	after     time.Duration
}

func (r *refusal) Error() string { return r.message }

func refused(response *http.Response, reason string) *refusal {
	r := &refusal{message: "answered " + strconv.Itoa(response.StatusCode)}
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

// Retry reports whether an attempt that failed with err is worth another, and how long the service asked to wait
// first, which is zero if it did not say. It also understands the errors of a GitHub's Client.
func Retry(err error) (after time.Duration, worthwhile bool) {
	var r *refusal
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
		return &refusal{message: "the rate limit is used up", after: max(time.Second, time.Until(primary.Rate.Reset.Time))}
	case errors.As(err, &secondary):
		r := &refusal{message: "a secondary rate limit was hit", after: time.Minute}
		if secondary.RetryAfter != nil {
			r.after = *secondary.RetryAfter
		}
		return r
	case errors.As(err, &other) && other.Response != nil:
		return refused(other.Response, other.Message)
	}
	return err
}

// strict fails every answer but a success. That keeps the service's own reason, which slack-go drops, and it stops
// at a redirect: Slack sends a mistyped webhook to a page that answers 200.
type strict struct{}

func (strict) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil || response.StatusCode/100 == 2 {
		return response, err
	}
	defer func() { _ = response.Body.Close() }()
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 200))
	return nil, refused(response, string(reason))
}

var strictClient = &http.Client{Transport: strict{}, Timeout: requestTimeout}

// withoutURL names the service in place of its URL, which is the secret.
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

// checkURL does not quote the value, which is a secret.
func checkURL(name, value string) error {
	if value == "" {
		return &refusal{message: name + " is not set", permanent: true}
	}
	if u, err := url.Parse(value); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return &refusal{message: name + " is not an http or https URL", permanent: true}
	}
	return nil
}
