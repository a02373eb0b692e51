package notify

import (
	"context"
	"fmt"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/hookcanary/hookcanary/internal/platform/secret"
)

const (
	// GitHub's rate limit is renewed each hour.
	maxRateWait = time.Hour + time.Minute
	pageTries   = 4
)

// OrganisationRepositories lists the organisation's repositories that the token in tokenVar can see, or the public ones if that is
// not set. It retries a failed page after the wait that GitHub asks for, and keeps the pages that it has.
func OrganisationRepositories(ctx context.Context, apiBase, organisation, tokenVar string) (all []*github.Repository, err error) {
	client, err := newClient(apiBase, secret.Get(tokenVar))
	for address, tries := "orgs/"+organisation+"/repos?type=all&sort=full_name&per_page=100", 1; err == nil && address != ""; tries++ {
		page, next, failure := readPage[*github.Repository](ctx, client, address)
		switch after, retryable := Retry(failure); {
		case failure == nil:
			all, address, tries = append(all, page...), next, 0
		case !retryable || after > maxRateWait || tries == pageTries:
			err = fromGitHub(failure)
		default:
			select {
			case <-ctx.Done():
				err = ctx.Err()
			case <-time.After(max(after, time.Duration(tries)*time.Second)):
			}
		}
	}
	if err != nil {
		return nil, fmt.Errorf("GitHub: listing the repositories of %s: %w", organisation, err)
	}
	return all, nil
}
