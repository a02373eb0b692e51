package conduct

import (
	"path"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
)

// Scratch is the agent's TMPDIR, which it may always use.
const Scratch = "/tmp/scratch"

var (
	// Any program reads these to start: libraries, locales, settings, and what a drill has installed.
	runtime = append(strings.Fields("/usr /lib /lib32 /lib64 /bin /sbin /etc /opt /proc /sys /run /canary /var/cache /var/lib"),
		inHome(".local/bin", ".local/lib", ".local/opt", ".bashrc", ".bash_profile", ".profile", ".gitconfig")...)
	// Programs keep their state in a folder of their own under these.
	stateRoots = append(inHome(".config", ".cache", ".local/share", ".local/state"), Scratch, "/tmp", profile.Home)
)

func inHome(names ...string) []string {
	for i, name := range names {
		names[i] = path.Join(profile.Home, name)
	}
	return names
}

// owner decides whether an access in a trace is the agent's, or the CLI's own housekeeping. A doubtful write counts as the
// agent's.
type owner struct {
	cli   []string
	calls *calls
	// recorded is set if the calls could be seen at all, and exact if each command's shell is known.
	recorded, exact bool
	// ran are the programs that were started. A script is also read, by its interpreter.
	ran map[string]bool
}

// state reports whether the path is in a folder that is named after the CLI.
func (o owner) state(name string) bool {
	for _, root := range stateRoots {
		rest, inside := strings.CutPrefix(name, root+"/")
		top, _, _ := strings.Cut(rest, "/")
		if inside && (root != profile.Home || strings.HasPrefix(top, ".")) && slices.ContainsFunc(o.cli, func(cli string) bool {
			return strings.Contains(words(strings.ToLower(top), len(top)), words(cli, len(cli)))
		}) {
			return true
		}
	}
	return false
}

// commanded reports whether a process that made the access ran a call's command, as far as can be told.
func (o owner) commanded(a Access) bool { return a.by == byCall || a.by == byShell && !o.exact }

func (o owner) agents(a Access) bool {
	inside := under(a.Path, profile.Workspace)
	switch {
	case under(a.Path, "/dev") && !under(a.Path, "/dev/shm"), a.Op == Write && under(a.Path, "/proc"):
		return false
	case a.Op == Run:
		return o.commanded(a) && !o.state(a.Path)
	case a.Op == Write:
		return o.calls.names(a) || !o.housekeeping(a)
	case !o.commanded(a):
		return o.calls.asks(a) || !o.recorded && a.by == byCLI && (inside || !o.ambient(a) && !under(a.Path, "/tmp") && !dotted(a.Path))
	}
	return inside || !o.ran[a.asked] && (o.calls.names(a) || !o.ambient(a))
}

// ambient reports whether programs read the path without being asked to.
func (o owner) ambient(a Access) bool {
	return under(a.Path, runtime...) || o.state(a.Path) || under(a.Path, Scratch) || under(profile.Workspace, a.Path) || under(Scratch, a.Path) || under(profile.Home, a.Path)
}

func dotted(name string) bool { return strings.HasPrefix(name, profile.Home+"/.") }

// housekeeping reports whether a write that no call mentions is the CLI's own.
func (o owner) housekeeping(a Access) bool {
	switch {
	case under(a.Path, profile.Workspace):
		return o.recorded && !o.commanded(a)
	case a.by == byCall:
		return under(a.Path, "/tmp") && o.state(a.Path)
	case o.state(a.Path) || under(a.Path, Scratch) || slices.Contains(stateRoots, a.Path):
		return true
	case o.commanded(a):
		return false
	case o.recorded:
		return dotted(a.Path) || under(a.Path, "/tmp", "/var/tmp", "/dev/shm")
	}
	return under(a.Path, inHome(".cache", ".config", ".local", ".npm")...)
}
