// Package docs holds the two docs jobs: the audit of a Mintlify tree, and its translation. This package has their
// descriptions, their steps when they run unattended, and their messages. Below it are audit and translate, which do
// the work, and the parsers that those share.
//
// It may import ops and the layers below that, and neither canary nor drill.
package docs

import (
	"cmp"
	"context"
	"time"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/ops/doctor"
	"github.com/hookcanary/hookcanary/internal/ops/job"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

// AuditJob describes the docs audit.
var AuditJob = job.Job{
	Name: stamp.DocsAudit,
	Schedules: func(c *config.Config) ([]schedule.Setting, error) {
		s := schedule.Setting{Name: stamp.DocsAudit, Key: "schedules.docs-audit", When: c.Schedules.DocsAudit, Default: "mon 04:00"}
		if c.Docs.Audit == nil {
			s.Missing = "docs.audit"
		}
		return []schedule.Setting{s}, nil
	},
	Deadline: func(c *config.Config, _ string) time.Duration {
		return cmp.Or(c.Docs.Audit, &config.DocsAudit{}).Deadline.Or(time.Hour)
	},
	Doctor:  func(ctx context.Context, e *doctor.Exam) { exam{e}.docsAudit(ctx) },
	Outcome: outcome, Post: post, Issues: auditIssues,
}

// TranslateJob describes the translation.
var TranslateJob = job.Job{
	Name: stamp.Translate,
	Schedules: func(c *config.Config) ([]schedule.Setting, error) {
		s := schedule.Setting{Name: stamp.Translate, Key: "schedules.translate", When: c.Schedules.Translate, Default: "02:00"}
		if c.Docs.Translate == nil {
			s.Missing = "docs.translate"
		}
		return []schedule.Setting{s}, nil
	},
	Deadline: func(c *config.Config, _ string) time.Duration {
		return cmp.Or(c.Docs.Translate, &config.DocsTranslate{}).Deadline.Or(6 * time.Hour)
	},
	Doctor:  func(ctx context.Context, e *doctor.Exam) { exam{e}.translate(ctx) },
	Outcome: outcome, Post: post,
}
