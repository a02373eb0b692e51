package notify

import (
	"context"
	"strings"

	"github.com/google/go-github/v62/github"
)

// Pull is a pull request of which a repository has at most one open per key.
type Pull struct {
	Issue
	// Head is the branch that a new one is opened from, and Base the branch that it is to be merged into.
	Head, Base string
}

// findPull returns the oldest open pull request that has pull's marker, title or branch, or nil. Those from forks are ignored,
// since anybody could open one that matches.
func (g *GitHub) findPull(ctx context.Context, pull Pull) (*github.PullRequest, error) {
	open, err := findOpen(ctx, g, "pulls", func(open *github.PullRequest) bool {
		head := open.GetHead()
		return strings.EqualFold(head.GetRepo().GetFullName(), open.GetBase().GetRepo().GetFullName()) && head.GetRef() != pull.Base &&
			(head.GetRef() == pull.Head || open.GetTitle() == pull.Title || strings.HasPrefix(open.GetBody(), pull.marker()))
	})
	if len(open) == 0 {
		return nil, g.failed("looking for the pull request", err)
	}
	return open[0], nil
}

// PullBranch is the branch of the pull request that is open, or empty if none is.
func (g *GitHub) PullBranch(ctx context.Context, pull Pull) (string, error) {
	open, err := g.findPull(ctx, pull)
	return open.GetHead().GetRef(), err
}

// UpsertPull opens the pull request, or refreshes the one that is open, and returns its address. It always looks
// first, so a retry after a lost answer opens no second one.
func (g *GitHub) UpsertPull(ctx context.Context, pull Pull) (string, error) {
	open, err := g.findPull(ctx, pull)
	text := pull.request()
	switch {
	case err != nil:
		return "", err
	case open == nil:
		g.pace()
		created, _, err := g.Client.PullRequests.Create(ctx, g.Owner, g.Repo, &github.NewPullRequest{Title: text.Title, Body: text.Body, Head: &pull.Head, Base: &pull.Base})
		return created.GetHTMLURL(), g.failed("opening the pull request", err)
	case open.GetTitle() == *text.Title && open.GetBody() == *text.Body && open.GetBase().GetRef() == pull.Base:
		return open.GetHTMLURL(), nil
	}
	g.pace()
	_, _, err = g.Client.PullRequests.Edit(ctx, g.Owner, g.Repo, open.GetNumber(), &github.PullRequest{Title: text.Title, Body: text.Body, Base: &github.PullRequestBranch{Ref: &pull.Base}})
	return open.GetHTMLURL(), g.failed("refreshing the pull request", err)
}

// ClosePull closes the pull request if it is open, and puts pull.Body above what it said. It returns its address,
// or an empty string if none was open.
func (g *GitHub) ClosePull(ctx context.Context, pull Pull) (string, error) {
	open, err := g.findPull(ctx, pull)
	if open == nil {
		return "", err
	}
	pull.Body += "\n\n---\n" + strings.TrimPrefix(open.GetBody(), pull.marker())
	g.pace()
	_, _, err = g.Client.PullRequests.Edit(ctx, g.Owner, g.Repo, open.GetNumber(), &github.PullRequest{Body: pull.request().Body, State: github.String("closed")})
	return open.GetHTMLURL(), g.failed("closing the pull request", err)
}
