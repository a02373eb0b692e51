package check

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/gitrepo"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// LoadUntrusted is Load with the config, and the profiles that it names, as the commit ref has them. The files under
// test are still the folder's. The folder's own config is not loaded, since it could excuse a failure or name a program
// to start on this machine; changed reports whether it differs.
//
// scratch is an empty folder, which must last as long as the config is in use.
func LoadUntrusted(ctx context.Context, flags config.Flags, ref, scratch string) (c *config.Config, changed bool, err error) {
	dir, err := folderOf(flags)
	if err != nil {
		return nil, false, err
	}
	// A change could put a link in the folder's place, which leads to one that has no config at the commit.
	if named := filepath.Clean(flags.Dir); !withoutLinks(named) {
		return nil, false, usage.Errorf("%s leads through a link; with --untrusted, name the folder itself", named)
	}
	former := flags
	if _, former.Dir, err = gitrepo.Export(ctx, dir, ref, scratch); err != nil {
		return nil, false, err
	}
	// The commit need not have the folder.
	if err := os.MkdirAll(former.Dir, 0o700); err != nil {
		return nil, false, err
	}
	if c, err = Load(former); err != nil {
		return nil, false, fmt.Errorf("at the baseline: %w", err)
	}
	// today is the place in the working tree of a path in the commit's copy.
	today := func(path string) string {
		if path = c.Path(path); len(guard.Inside(scratch, path)) == 0 {
			return path
		}
		relative, _ := filepath.Rel(former.Dir, path)
		return filepath.Join(dir, relative)
	}
	file := filepath.Join(dir, config.DefaultFile)
	c.Guard.Committed, c.Work = c.Guard.Located(today), workdir.Dir(today(string(c.Work)))
	c.Project, c.FormerProject = strings.Replace(c.Project, config.ProjectAt(former.File()), config.ProjectAt(file), 1), ""
	changed, err = gitrepo.Differs(ctx, dir, ref, config.DefaultFile)
	return c, changed, err
}

func withoutLinks(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && resolved == path
}
