package doctor

import (
	"context"
	"errors"

	"github.com/hookcanary/hookcanary/internal/config"
)

func (e *exam) docsAudit(ctx context.Context) {
	e.reporting()
	audit := e.config.Docs.Audit
	if audit == nil {
		e.check("config", "", errors.New("the job has nothing to audit; set docs.audit"))
		return
	}
	e.may(config.EnvDocsAuditToken, "the token with which the audit's issue is kept; without it, Slack alone")
}

func (e *exam) translate(ctx context.Context) {
	e.reporting()
	e.needs(config.EnvTranslateBaseURL, "the translating model's gateway")
	e.needs(config.EnvTranslateAPIKey, "the gateway's key")
	translate := e.config.Docs.Translate
	if translate == nil {
		e.check("config", "", errors.New("the job has nothing to translate; set docs.translate"))
		return
	}
	if translate.Repo != "" {
		e.needs(config.EnvTranslateToken, "the token with which the branch is pushed and the pull request kept")
	}
}
