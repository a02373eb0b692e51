package docs

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/docs/audit"
	"github.com/hookcanary/hookcanary/internal/docs/cache"
	"github.com/hookcanary/hookcanary/internal/docs/docsjson"
	"github.com/hookcanary/hookcanary/internal/docs/gateway"
	"github.com/hookcanary/hookcanary/internal/docs/settings"
	"github.com/hookcanary/hookcanary/internal/docs/translate"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/gitrepo"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/progress"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

const recordFile = "docs-run.json"

// Run is one run of a job: its settings, fixed at the start, and what its steps have found so far.
// The steps share it through the run's folder, so only the run's ID travels between them, and each can be repeated.
type Run struct {
	ID      string    `json:"id"`
	Job     string    `json:"job"`
	Started time.Time `json:"started"`
	settings.Target
	AuditOptions     audit.Options     `json:"auditOptions,omitzero"`
	TranslateOptions translate.Options `json:"translateOptions,omitzero"`
	Validate         string            `json:"validate,omitempty"`

	// Base is the commit that was checked out, and Commit the one made on top of it, if anything changed.
	Base        string            `json:"base,omitempty"`
	Commit      string            `json:"commit,omitempty"`
	Audit       *audit.Report     `json:"audit,omitempty"`
	Translation *translate.Report `json:"translation,omitempty"`
	Branch      string            `json:"branch,omitempty"`
	PullRequest string            `json:"pullRequest,omitempty"`
	// ClosedPullRequest is the address of the pull request that this run closed as no longer needed.
	ClosedPullRequest string `json:"closedPullRequest,omitempty"`

	work workdir.Dir
}

// Plan reads a job's settings and checks that its credentials are set. It writes nothing and makes no request.
func Plan(c *config.Config, name string, now time.Time) (r *Run, err error) {
	r = &Run{ID: workdir.NewRunID(name, now), Job: name, Started: now.UTC(), work: c.Work}
	s := settings.New(c, nil)
	// The clone is emptied for each run, so the cache of a repository is kept in the work dir.
	kept := c.Work.Path("translate", cache.FileName)
	translated, unknown := s.TranslateTarget()
	if name == stamp.DocsAudit {
		if r.Target, err = s.AuditTarget(); err != nil {
			return nil, err
		}
		r.AuditOptions, err = s.Audit(".")
		same := translated.Address == r.Address && (translated.Dir == r.Dir || translated.Dir == "" || r.Dir == "")
		if r.Address != "" && (same || c.Docs.Translate == nil) {
			r.AuditOptions.Cache = cmp.Or(r.AuditOptions.Cache, kept)
		} else if !same && c.Docs.Translate != nil {
			r.AuditOptions.Cache, r.AuditOptions.Languages = "", nil
		}
		return r, err
	}
	if unknown != nil {
		return nil, unknown
	}
	r.Target, r.Validate = translated, c.Docs.Translate.Validate
	if r.TranslateOptions, err = s.Translate("."); err != nil {
		return nil, err
	}
	// Check the key now. Otherwise a missing one would go unnoticed until a page changes.
	if _, err := gateway.New(r.TranslateOptions.Limits, gateway.Usage{}); err != nil || r.Address == "" {
		return r, err
	}
	r.TranslateOptions.Cache = cmp.Or(r.TranslateOptions.Cache, kept)
	if secret.Get(config.EnvTranslateToken) == "" {
		return nil, usage.Errorf("set %s to a token that may push a branch to %s and open a pull request", config.EnvTranslateToken, r.GitHub)
	}
	return r, nil
}

// Load reads the record of a run.
func Load(work workdir.Dir, id string) (*Run, error) {
	r, err := disk.ReadJSON[Run](work.Run(id, recordFile))
	r.work = work
	return &r, err
}

// Save writes the record.
func (r *Run) Save() error { return disk.WriteJSON(r.work.Run(r.ID, recordFile), r) }

func (r *Run) log(subject, text string) { progress.Log(r.work.Run(r.ID), subject, text) }

// root is the job's clone, which is kept from run to run so that a fetch brings only what is new.
func (r *Run) root() string { return r.work.Cache("docs", r.Job) }

func (r *Run) clone(ctx context.Context) (*gitrepo.Clone, error) {
	token := ""
	if r.Job == stamp.Translate {
		token = secret.Get(config.EnvTranslateToken)
	} else if r.OnGitHub {
		token = secret.Get(config.EnvDocsAuditToken)
	}
	return gitrepo.Open(ctx, r.root(), r.Address, token)
}

// folder is where the docs are on disk.
func (r *Run) folder() string {
	switch {
	case r.Address == "":
		return r.Dir
	case r.Dir == "":
		return settings.Find(r.root())
	}
	return filepath.Join(r.root(), r.Dir)
}

// CheckOut fetches the repository, if the job has one. Page ages and pruning need its whole history.
func (r *Run) CheckOut(ctx context.Context) error {
	if r.Address == "" {
		return nil
	}
	clone, err := r.clone(ctx)
	if err != nil {
		return err
	}
	ref := r.Ref
	if r.Job == stamp.Translate {
		if r.Ref == "" {
			if r.Ref, err = clone.DefaultBranch(ctx); err != nil {
				return err
			}
		}
		ref = "refs/heads/" + r.Ref
	}
	if r.Base, err = clone.Fetch(ctx, ref, gitrepo.Whole); err != nil {
		return err
	}
	if err := clone.CheckOut(ctx, r.Base); err != nil {
		return err
	}
	r.log("check out", r.Address+" at "+r.Base)
	if docsjson.Name(r.folder()) == "" {
		return usage.Errorf("%s has no docs.json or mint.json in %s at %.12s; set dir", r.Address, cmp.Or(r.Dir, ". or docs"), r.Base)
	}
	root, rootErr := filepath.EvalSymlinks(r.root())
	folder, err := filepath.EvalSymlinks(r.folder())
	if rel, _ := filepath.Rel(root, folder); err == nil && !filepath.IsLocal(rel) {
		return usage.Errorf("the docs folder of %s is a link that leads out of the repository", r.Address)
	}
	return errors.Join(rootErr, err)
}

// RunAudit audits the docs.
func (r *Run) RunAudit(ctx context.Context) (err error) {
	options := r.AuditOptions
	options.Dir = r.folder()
	r.Audit, err = audit.Run(ctx, options)
	return err
}

// Summary is the result in one line.
func (r *Run) Summary() string {
	switch {
	case r.Audit != nil:
		return r.Audit.Headline()
	case r.Translation == nil:
		return "no result"
	}
	summary := r.Translation.Headline()
	if r.PullRequest != "" {
		summary += "; " + r.PullRequest
	} else if r.Address != "" && r.Commit == "" {
		summary += "; no change"
	}
	if r.ClosedPullRequest != "" {
		summary += "; closed " + r.ClosedPullRequest
	}
	if r.Translation.Stopped != "" {
		summary += "; stopped: " + r.Translation.Stopped
	}
	return summary
}

// Exit is the code with which the job's command would exit.
func (r *Run) Exit() int {
	switch {
	case r.Audit != nil:
		return 0
	case r.Translation == nil || r.Translation.Stopped != "":
		return 3
	case len(r.Translation.Failed) > 0:
		return 1
	}
	return 0
}
