package notify

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/deliver/message"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
)

// Channels are the places to which a message can be posted. To add one, write its file and name it here.
var Channels = []Channel{slackChannel, webhookChannel}

// Channel is a service, such as Slack, to which messages are posted at a secret URL.
type Channel struct {
	// Name is shown in errors and in doctor's checks, and identifies the channel in an Audience.
	Name string
	// Vars are the variables that can hold the URL. The first that is set is used.
	Vars []string
	// Purpose describes the URL in doctor's list of variables.
	Purpose string
	// post renders the message and makes one attempt to post it.
	post func(ctx context.Context, address string, m message.Message) error
}

// address returns the URL, which may be empty, and the variable that it came from.
func (c Channel) address() (variable, address string) {
	variable = c.Vars[0]
	// secret.Get registers a value for redaction, so read every variable and not only the one that is used.
	for _, name := range slices.Backward(c.Vars) {
		if value := secret.Get(name); value != "" {
			variable, address = name, value
		}
	}
	// Redact the URL's path on its own too, since an error page may quote it without the host.
	if u, err := url.Parse(address); err == nil && len(u.Path) >= 20 {
		secret.Add(u.Path)
	}
	return variable, address
}

// IsSet reports whether this process's environment has the channel's URL.
func (c Channel) IsSet() bool {
	_, address := c.address()
	return address != ""
}

// Check reports what is wrong with the channel's URL, without contacting it.
func (c Channel) Check() error { return checkURL(c.address()) }

// Configured names the channels whose URLs this process has.
func Configured() (names []string) {
	for _, c := range Channels {
		if c.IsSet() {
			names = append(names, c.Name)
		}
	}
	return names
}

// Post makes one attempt on each of the named channels, and returns those that failed, so that a retry posts to no
// channel twice. Its error never holds a URL.
func Post(ctx context.Context, m message.Message, names []string) (failed []string, err error) {
	// Register every channel's URL for redaction first, so that none appears in a message to another channel.
	Configured()
	all := &requestError{permanent: true}
	var causes []string
	for _, c := range Channels {
		if !slices.Contains(names, c.Name) {
			continue
		}
		variable, address := c.address()
		err := checkURL(variable, address)
		if err == nil {
			err = c.post(ctx, address, m)
		}
		if err != nil {
			after, retryable := Retry(err)
			all.after, all.permanent = max(all.after, after), all.permanent && !retryable
			failed, causes = append(failed, c.Name), append(causes, withoutURL(c.Name, err).Error())
		}
	}
	if all.message = strings.Join(causes, "; "); failed == nil {
		return nil, nil
	}
	return failed, all
}

// Audience lists where a manual run posts. It holds no URL or token: the worker reads those from its own environment.
type Audience struct {
	Slack  bool `json:"slack,omitempty"`
	GitHub bool `json:"github,omitempty"`
	// Others names further channels, such as "webhook".
	Others []string `json:"others,omitempty"`
}

// AudienceOf lists the places for which this process has credentials. A manual run started without credentials therefore posts
// nowhere, even if the `serve` that executes it has them.
func AudienceOf(c *config.Config) Audience {
	return Audience{
		Slack: slackChannel.IsSet(), GitHub: c.GitHub.Repo != "" && secret.Get(config.EnvCanaryToken) != "",
		Others: slices.DeleteFunc(Configured(), func(name string) bool { return name == slackChannel.Name }),
	}
}

// Channels names the audience's channels. GitHub is not among them, since it gets issues and not messages.
func (a Audience) Channels() []string {
	if a.Slack {
		return append([]string{slackChannel.Name}, a.Others...)
	}
	return a.Others
}
