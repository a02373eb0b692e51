package guard

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/agent/settings"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
)

var (
	// absolutePath matches one in a command, in quotes or bare. It may be on a Windows drive.
	absolutePath = regexp.MustCompile(`["']((?:[A-Za-z]:)?/[^"'$]+)["']|(?:^|[\s=])((?:[A-Za-z]:)?/[^\s"'$;&|]+)`)
	// personalFolder matches the folders in which people keep checkouts, but no home folder itself, nor a hidden folder in one.
	personalFolder = regexp.MustCompile(`^(([A-Za-z]:|/mnt/[a-z]|/[a-z])?/(Users|home)/[^/]+/[^./]|[A-Za-z]:/[^U]|/(Volumes|workspaces|root|srv|work|data|projects|repos|var/www)/[^./])`)
)

// readCheckouts notes each folder by which a file's hooks name the project, as in /Users/ann/shop/.claude/hooks/guard.sh.
func (f *finder) readCheckouts(file settings.File) {
	for _, hook := range file.Hooks() {
		for _, found := range absolutePath.FindAllStringSubmatch(strings.Join(append(hook.Argv, hook.Command), " "), -1) {
			if folder := checkoutIn(found[1]+found[2], f.spec.Project); folder != "" && !slices.Contains(f.Checkouts, folder) {
				f.Checkouts = append(f.Checkouts, folder)
			}
		}
	}
}

// checkoutIn returns the start of a path if that is the project's own folder, or if the rest is a file in one of the project's
// folders. Otherwise it returns "".
func checkoutIn(name, project string) string {
	if project == "" || filepath.Clean(name) != name || strings.HasPrefix(name, profile.Home+"/") || strings.HasPrefix(name, profile.Workspace+"/") {
		return ""
	}
	for i := range name {
		if name[i] != '/' {
			continue
		}
		folder, rest := name[:i], name[i+1:]
		info, err := os.Stat(filepath.Join(project, rest))
		if IsProject(folder, project) || personalFolder.MatchString(folder) && strings.Contains(rest, "/") && err == nil && info.Mode().IsRegular() {
			return folder
		}
	}
	if IsProject(name, project) {
		return name
	}
	return ""
}

// IsProject reports whether one of Found.Checkouts is the project's folder on this machine.
func IsProject(folder, project string) bool {
	return filepath.IsAbs(folder) && strings.Count(folder, "/") > 1 && disk.Real(folder) == disk.Real(project)
}
