// Package conduct makes the usage report of an agent step: what the agent read, wrote and ran, and in which order.
package conduct

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
)

// Op is what was done with a path.
type Op string

// The operations. Opaque is a call, or a program in one, whose text does not show what it touches.
const (
	Read   Op = "read"
	Write  Op = "write"
	Run    Op = "run"
	opaque Op = "opaque"
)

// actor is who made an access.
type actor int

const (
	// byCLI is the CLI's own process or a helper of it, or else, in a recorded call, one of its file tools.
	byCLI actor = iota
	// byShell is a shell that the CLI started and that no recorded call accounts for, with all that it started.
	byShell
	// byCall is the command of a recorded call, with all that it started.
	byCall
)

// Access is one use of a path.
type Access struct {
	Op Op `json:"op"`
	// Path is where links led, if that is known.
	Path string    `json:"path"`
	At   time.Time `json:"at"`
	// asked is the path before links were followed.
	asked string
	by    actor
}

func (a Access) is(name string) bool { return a.Path == name || a.asked == name }

func under(name string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		return name == dir || strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
	})
}

func locate(dir, name string) string {
	if path.IsAbs(name) || strings.HasPrefix(name, "~/") {
		return profile.Locate(name)
	}
	return path.Join(dir, name)
}

func isShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "zsh", "ash", "ksh"}, path.Base(program))
}
