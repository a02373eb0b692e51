package notify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
)

// GitHub allows titles of up to 256 characters and bodies of up to 65,536.
const (
	maxIssueTitle = 250
	maxIssueBody  = 60_000
)

var (
	repoName = regexp.MustCompile(`^([\w-]+)/([\w.-]+)$`)
	nextPage = regexp.MustCompile(`<([^>]+)>;\s*rel="next"`)
)

// GitHub is a client for one repository.
type GitHub struct {
	Client      *github.Client
	Owner, Repo string
	lastWrite   time.Time
}

// SplitRepo reads owner/name, or a repository's address on github.com.
func SplitRepo(repo string) (owner, name string, ok bool) {
	repo = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(repo), "https://"), "github.com/")
	match := repoName.FindStringSubmatch(strings.TrimSuffix(strings.TrimSuffix(repo, "/"), ".git"))
	if match == nil {
		return "", "", false
	}
	return match[1], match[2], true
}

// NewGitHub returns the repository owner/name, reached with the token in the variable tokenVar.
// An empty apiBase means github.com.
func NewGitHub(apiBase, repo, tokenVar string) (*GitHub, error) {
	owner, name, ok := SplitRepo(repo)
	if !ok {
		return nil, &requestError{message: fmt.Sprintf("GitHub: %q is not owner/name", repo), permanent: true}
	}
	token := secret.Get(tokenVar)
	if token == "" {
		return nil, &requestError{message: "GitHub: " + tokenVar + " is not set", permanent: true}
	}
	client, err := newClient(apiBase, token)
	if err != nil {
		return nil, err
	}
	return &GitHub{Client: client, Owner: owner, Repo: name}, nil
}

// newClient returns an API client, which is anonymous if token is empty.
func newClient(apiBase, token string) (*github.Client, error) {
	client := github.NewClient(&http.Client{Timeout: requestTimeout, CheckRedirect: checkRedirect})
	if token != "" {
		client = client.WithAuthToken(token)
	}
	if apiBase != "" {
		if err := checkURL("GitHub: apiBase", apiBase); err != nil {
			return nil, err
		}
		client.BaseURL, _ = url.Parse(strings.TrimSuffix(apiBase, "/") + "/")
	}
	return client, nil
}

// checkRedirect follows a redirect, as for a renamed repository. It refuses one to another host, which would get the token, and
// one that turns a write into a GET, which would look like success.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > 5 || next.URL.Host != via[0].URL.Host || next.Method != via[0].Method {
		return http.ErrUseLastResponse
	}
	return nil
}

// Issue is a tracking issue, of which a repository has at most one open per key.
type Issue struct {
	// Key is a short fixed name, such as docs-audit.
	Key   string `json:"key"`
	Title string `json:"title"`
	// Body is Markdown, so pass outside text through excerpt.CodeSpan. A body that is too long is cut at the end of a line.
	Body string `json:"body"`
	// Resolved makes Track close the issue.
	Resolved bool `json:"resolved,omitempty"`
}

// marker identifies the issue. It is the start of the body, so quoted text further down cannot imitate it.
func (i Issue) marker() string { return "<!-- hookcanary:" + i.Key + " -->" }

func (i Issue) request() *github.IssueRequest {
	title, body := []rune(excerpt.Line(i.Title)), i.marker()+"\n"+secret.Redact(i.Body)
	if len(body) > maxIssueBody {
		body = body[:strings.LastIndexByte(body[:maxIssueBody], '\n')] + "\n\n… cut to fit. The run's own report is whole."
	}
	return &github.IssueRequest{Title: github.String(string(title[:min(len(title), maxIssueTitle)])), Body: &body}
}

// Issues are the tracking issues that one run updates, and where they are kept.
type Issues struct {
	config.GitHub
	// TokenVar is the variable that holds the token.
	TokenVar string
	List     []Issue
}

// Track opens, updates or closes each issue, and stops at the first failure. It lists the open issues first, so a retry after a
// lost response opens no duplicate. It lists them once and writes only what changed, since a fleet can have thousands.
func (i Issues) Track(ctx context.Context) error {
	g, err := NewGitHub(i.APIBase, i.Repo, i.TokenVar)
	if err != nil {
		return err
	}
	all, err := findOpen(ctx, g, "issues", func(open *github.Issue) bool { return !open.IsPullRequest() })
	err = g.failed("looking for the issue", err)
	for _, issue := range i.List {
		open := slices.DeleteFunc(slices.Clone(all), func(open *github.Issue) bool {
			return !strings.HasPrefix(open.GetBody(), issue.marker()) && open.GetTitle() != issue.Title
		})
		switch {
		case err != nil:
		case issue.Resolved:
			err = g.close(ctx, issue, open)
		default:
			err = g.upsert(ctx, issue, open)
		}
	}
	return err
}

// upsert opens the issue, or refreshes the oldest that is open.
func (g *GitHub) upsert(ctx context.Context, issue Issue, open []*github.Issue) (err error) {
	switch request := issue.request(); {
	case len(open) == 0:
		g.pace()
		_, _, err = g.Client.Issues.Create(ctx, g.Owner, g.Repo, request)
		return g.failed("opening the issue", err)
	case open[0].GetTitle() != request.GetTitle() || open[0].GetBody() != request.GetBody():
		g.pace()
		_, _, err = g.Client.Issues.Edit(ctx, g.Owner, g.Repo, open[0].GetNumber(), request)
	}
	return g.failed("refreshing the issue", err)
}

// close closes the open issues. The same request puts issue.Body above each one's old body.
func (g *GitHub) close(ctx context.Context, issue Issue, open []*github.Issue) error {
	for _, old := range open {
		closing := issue
		closing.Body += "\n\n---\n" + strings.TrimPrefix(old.GetBody(), issue.marker())
		request := &github.IssueRequest{Body: closing.request().Body, State: github.String("closed"), StateReason: github.String("completed")}
		g.pace()
		if _, _, err := g.Client.Issues.Edit(ctx, g.Owner, g.Repo, old.GetNumber(), request); err != nil {
			return g.failed("closing the issue", err)
		}
	}
	return nil
}

// Check reports whether the token can read the repository's issues.
func (g *GitHub) Check(ctx context.Context) error {
	_, _, err := g.Client.Issues.ListByRepo(ctx, g.Owner, g.Repo, &github.IssueListByRepoOptions{ListOptions: github.ListOptions{PerPage: 1}})
	return g.failed("reading the issues", err)
}

// findOpen reads every page of the repository's open "issues" or "pulls", and returns the wanted ones, oldest first.
func findOpen[T any](ctx context.Context, g *GitHub, list string, wanted func(T) bool) (found []T, err error) {
	for address := fmt.Sprintf("repos/%s/%s/%s?state=open&sort=created&direction=asc&per_page=100", g.Owner, g.Repo, list); address != ""; {
		var page []T
		if page, address, err = readPage[T](ctx, g.Client, address); err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(page, func(open T) bool { return !wanted(open) })...)
	}
	return found, nil
}

// readPage returns one page, and the next page's address from the Link header. Asking by page number fails on long lists.
func readPage[T any](ctx context.Context, client *github.Client, address string) (page []T, next string, err error) {
	request, err := client.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return nil, "", err
	}
	if request.URL.Host != client.BaseURL.Host {
		return nil, "", &requestError{message: "the next page is on another host, " + request.URL.Host, permanent: true}
	}
	response, err := client.Do(ctx, request, &page)
	if err != nil {
		return nil, "", err
	}
	if page == nil {
		return nil, "", errors.New("the answer holds no list")
	}
	if link := nextPage.FindStringSubmatch(response.Header.Get("Link")); link != nil {
		next = link[1]
	}
	return page, next, nil
}

// pace keeps writes a second apart, as GitHub asks.
func (g *GitHub) pace() {
	time.Sleep(time.Until(g.lastWrite.Add(time.Second)))
	g.lastWrite = time.Now()
}

func (g *GitHub) failed(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("GitHub: %s in %s/%s: %w", doing, g.Owner, g.Repo, fromGitHub(err))
}
