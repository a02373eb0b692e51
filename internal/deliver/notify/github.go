package notify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
)

// GitHub takes titles of 256 characters and bodies of 65,536.
const (
	maxIssueTitle = 250
	maxIssueBody  = 60_000
)

var (
	repoName = regexp.MustCompile(`^([\w-]+)/([\w.-]+)$`)
	nextPage = regexp.MustCompile(`<([^>]+)>;\s*rel="next"`)
)

// GitHub is one repository.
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
		return nil, &refusal{message: fmt.Sprintf("GitHub: %q is not owner/name", repo), permanent: true}
	}
	token := secret.Get(tokenVar)
	if token == "" {
		return nil, &refusal{message: "GitHub: " + tokenVar + " is not set", permanent: true}
	}
	client := github.NewClient(&http.Client{Timeout: requestTimeout, CheckRedirect: sameRequest}).WithAuthToken(token)
	if apiBase != "" {
		if err := checkURL("GitHub: apiBase", apiBase); err != nil {
			return nil, err
		}
		client.BaseURL, _ = url.Parse(strings.TrimSuffix(apiBase, "/") + "/")
	}
	return &GitHub{Client: client, Owner: owner, Repo: name}, nil
}

// sameRequest follows a renamed repository, but not to another host, which would be sent the token, nor by turning
// a write into a read, which would look like success.
func sameRequest(next *http.Request, via []*http.Request) error {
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
	// Body is Markdown. Outside text goes in through excerpt.CodeSpan. What does not fit is cut at a line.
	Body string `json:"body"`
	// Resolved has Track close the issue.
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

// Track opens, refreshes or closes each issue, and stops at the first that fails.
func (i Issues) Track(ctx context.Context) error {
	repo, err := NewGitHub(i.APIBase, i.Repo, i.TokenVar)
	for _, issue := range i.List {
		switch {
		case err != nil:
		case issue.Resolved:
			err = repo.Close(ctx, issue)
		default:
			_, err = repo.Upsert(ctx, issue)
		}
	}
	return err
}

// Upsert opens the issue, or refreshes the one that is open, and returns its address. It always looks first, so a
// retry after a lost answer opens no second one.
func (g *GitHub) Upsert(ctx context.Context, issue Issue) (string, error) {
	open, err := g.find(ctx, issue)
	if err != nil {
		return "", g.failed("looking for the issue", err)
	}
	g.pace()
	if len(open) == 0 {
		created, _, err := g.Client.Issues.Create(ctx, g.Owner, g.Repo, issue.request())
		return created.GetHTMLURL(), g.failed("opening the issue", err)
	}
	edited, _, err := g.Client.Issues.Edit(ctx, g.Owner, g.Repo, open[0].GetNumber(), issue.request())
	return edited.GetHTMLURL(), g.failed("refreshing the issue", err)
}

// Close closes the issue if it is open, and in the same write puts issue.Body above what it said.
func (g *GitHub) Close(ctx context.Context, issue Issue) error {
	open, err := g.find(ctx, issue)
	if err != nil {
		return g.failed("looking for the issue", err)
	}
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

// find returns the open issues that have the marker or the title, oldest first.
func (g *GitHub) find(ctx context.Context, issue Issue) ([]*github.Issue, error) {
	return findOpen(ctx, g, "issues", func(open *github.Issue) bool {
		return !open.IsPullRequest() && (strings.HasPrefix(open.GetBody(), issue.marker()) || open.GetTitle() == issue.Title)
	})
}

// findOpen reads a whole list, oldest first. It follows the Link header, because page numbers fail on long lists.
func findOpen[T any](ctx context.Context, g *GitHub, list string, wanted func(T) bool) ([]T, error) {
	var found []T
	for address := fmt.Sprintf("repos/%s/%s/%s?state=open&sort=created&direction=asc&per_page=100", g.Owner, g.Repo, list); ; {
		request, err := g.Client.NewRequest(http.MethodGet, address, nil)
		if err != nil {
			return nil, err
		}
		if request.URL.Host != g.Client.BaseURL.Host {
			return nil, &refusal{message: "the next page is on another host, " + request.URL.Host, permanent: true}
		}
		var page []T
		response, err := g.Client.Do(ctx, request, &page)
		if err != nil {
			return nil, err
		}
		if page == nil {
			return nil, errors.New("the answer holds no list")
		}
		for _, open := range page {
			if wanted(open) {
				found = append(found, open)
			}
		}
		next := nextPage.FindStringSubmatch(response.Header.Get("Link"))
		if next == nil {
			return found, nil
		}
		address = next[1]
	}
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
