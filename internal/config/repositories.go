package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/guard"
)

// Repository is one item of `repositories`. Plain text is a folder, or a git URL if it looks like one.
type Repository struct {
	// Folder is a checkout on this machine.
	Folder string `json:"folder,omitempty"`
	// Git is an address that git can fetch, and Ref a branch, tag or commit of it; by default, its default branch.
	Git string `json:"git,omitempty"`
	Ref string `json:"ref,omitempty"`
	// GitHub is an organisation. It stands for each of its repositories that is neither archived nor a fork.
	GitHub string `json:"github,omitempty"`
}

var (
	// gitURL matches scheme://host/path and user@host:path.
	gitURL       = regexp.MustCompile(`^([A-Za-z][\w+.-]*://|[^/:]+@[^/:]+:)`)
	organisation = regexp.MustCompile(`^[\w-]+$`)
)

// RepositoryAt reads a folder or a git URL.
func RepositoryAt(text string) Repository {
	if address := strings.TrimSpace(text); gitURL.MatchString(address) {
		return Repository{Git: address}
	}
	return Repository{Folder: text}
}

// UnmarshalText reads an item that is plain text.
func (r *Repository) UnmarshalText(text []byte) error {
	*r = RepositoryAt(string(text))
	return nil
}

// UnmarshalJSON reads an object, which encoding/json would otherwise refuse for a type that has UnmarshalText.
func (r *Repository) UnmarshalJSON(data []byte) error {
	type plain Repository
	return json.Unmarshal(data, (*plain)(r))
}

// Located returns r with its paths passed through locate. To git, what has no colon is a path.
func (r Repository) Located(locate func(string) string) Repository {
	if r.Folder = locate(r.Folder); !strings.Contains(r.Git, ":") {
		r.Git = locate(r.Git)
	}
	return r
}

// Check returns what is wrong with the item. The error does not quote it, since it may hold a password.
func (r Repository) Check() error {
	given := 0
	for _, value := range []string{r.Folder, r.Git, r.GitHub} {
		if value != "" {
			given++
		}
	}
	address, err := url.Parse(r.Git)
	switch web := strings.HasPrefix(strings.ToLower(r.Git), "http"); {
	case given != 1:
		return errors.New("give a folder, a git URL, {git: URL, ref: NAME} or {github: ORGANISATION}")
	case r.Ref != "" && r.Git == "":
		return errors.New("a ref needs git")
	case r.GitHub != "" && !organisation.MatchString(r.GitHub):
		return errors.New("give only the organisation's name, such as acme; for one repository, give its URL")
	case web && err != nil:
		return errors.New("it is not a valid URL")
	case web && address.User != nil:
		return errors.New("take the credentials out of the URL, and put the token in " + guard.TokenVar)
	}
	return nil
}

func (c *Config) checkRepositories() error {
	for i, r := range c.Repositories {
		if err := r.Check(); err != nil {
			return c.Source.Errorf(fmt.Sprintf("repositories[%d]", i), "%w", err)
		}
	}
	if len(c.Repositories) == 0 && slices.Contains(c.Source.Keys(), "repositories") {
		return c.Source.Errorf("repositories", "it is empty; list at least one, or remove the key")
	}
	return nil
}

// FleetDeadline is the limit of one run of the fleet: timeouts.fleet, or its default.
func (t Timeouts) FleetDeadline() time.Duration { return t.Fleet.Or(12 * time.Hour) }
