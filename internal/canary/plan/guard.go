package plan

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
)

func (m *maker) guard() error {
	c := m.config.Guard
	c.Dir, c.Committed = m.config.Path(c.Dir), c.Located(m.config.Path)
	// To git, what has no colon is a path.
	if !strings.Contains(c.Git, ":") {
		c.Git = m.config.Path(c.Git)
	}
	c, err := c.Resolve(m.config.Source, m.catalog)
	if err != nil {
		return err
	}
	if skip, err := fromEnv("CANARY_SKIP_BUILD").on(false); err != nil {
		return err
	} else if skip {
		c.Build = ""
	}
	if c.Daemon, err = m.daemon(c.Daemon); err != nil {
		return err
	}
	m.Guard = guard.Spec{Config: c}
	if c.Git == "" && c.HasSource() {
		m.Guard.Series = digest.Of(m.Project)[:16]
	}
	if info, err := os.Stat(c.Dir); c.Dir != "" && (err != nil || !info.IsDir()) {
		return m.config.Source.Errorf("guard.dir", "%s is not a folder", c.Dir)
	}
	// To find that out, git looks at every file, as the snapshot does meanwhile.
	found, folder := make(chan string, 1), m.Guard.Folder()
	go func() { found <- guard.CommitOf(folder) }()
	m.commit = func() string { return <-found }
	m.Guard.LeaveOut(m.config.EnvFile, string(m.config.Work))
	if c.AsCommitted() {
		return m.committed()
	}
	m.mentionOwnHooks()
	return nil
}

// snapshot comes last, so that a mistake in the settings is told before a large folder is read.
func (m *maker) snapshot() (err error) {
	if m.Guard.Dir == "" && !m.Guard.AsCommitted() {
		return nil
	}
	if _, err := m.config.Work.Owner(); err != nil {
		return err
	}
	if !m.Guard.AsCommitted() {
		if m.files, err = m.Guard.List(context.Background(), m.config.Work); err != nil {
			return err
		}
	}
	m.Guard.ForbidReading(m.unreadable()...)
	m.Guard.Snapshot, err = m.Guard.Save(context.Background(), m.files)
	m.Guard.Commit = m.commit()
	return err
}

// daemon is the guard's daemon as this leg has it, or nil when it is off.
func (m *maker) daemon(configured *guard.Daemon) (*guard.Daemon, error) {
	daemon := *cmp.Or(configured, &guard.Daemon{Optional: true})
	killed, err := fromEnv("CANARY_DAEMON_DEAD").on(false)
	if err != nil {
		return nil, err
	}
	ours := func(leg string) bool { return strings.EqualFold(strings.TrimSpace(leg), string(m.Channel)) }
	asked := fromEnv("CANARY_DAEMON")
	on, err := asked.on((killed || !daemon.Optional) && (len(daemon.Legs) == 0 || slices.ContainsFunc(daemon.Legs, ours)))
	if _, notALeg := asked.choice("leg", "stable", "beta"); err != nil && notALeg == nil {
		on, err = ours(asked.value), nil
	}
	if err != nil || !on {
		return nil, err
	}
	if configured == nil {
		m.Warnings = append(m.Warnings, "CANARY_DAEMON or CANARY_DAEMON_DEAD asks for the guard's daemon, but its config has none, so no daemon was tested; see guard.daemon")
		return nil, nil
	}
	daemon.Legs, daemon.Optional = nil, false
	daemon.Check, err = fromEnv("CANARY_DAEMON_DEAD").on(daemon.Check)
	return &daemon, err
}
