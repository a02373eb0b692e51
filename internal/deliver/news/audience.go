package news

import (
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
)

// Audience is whom a manual run tells. Its worker has the addresses and the credentials.
type Audience struct {
	Slack  bool `json:"slack,omitempty"`
	GitHub bool `json:"github,omitempty"`
}

// AudienceOf is those for whom this process has credentials. So a person who tries something by hand tells nobody,
// even through a `serve` that could.
func AudienceOf(c *config.Config) Audience {
	return Audience{Slack: notify.HasSlack(), GitHub: c.GitHub.Repo != "" && secret.Get(config.EnvCanaryToken) != ""}
}
