// Package build identifies this binary.
package build

import (
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/hookcanary/hookcanary/internal/platform/digest"
)

// Set by the Makefile; `go install` leaves them to the module's own stamp.
var commit, date string

func setting(stamped, key string) string {
	if info, ok := debug.ReadBuildInfo(); ok && stamped == "" {
		for _, s := range info.Settings {
			if s.Key == key {
				return s.Value
			}
		}
	}
	return stamped
}

// Date is when the binary's commit was made, or zero when that is unknown.
func Date() time.Time {
	t, _ := time.Parse(time.RFC3339, setting(date, "vcs.time"))
	return t.UTC()
}

// Version is the commit and its date, for people.
func Version() string {
	version := setting(commit, "vcs.revision")
	if version == "" {
		if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
			return info.Main.Version
		}
		return "unstamped"
	}
	version = version[:min(12, len(version))]
	if t := Date(); !t.IsZero() {
		version += " (" + t.Format(time.DateOnly) + ")"
	}
	return version
}

// ID changes whenever the binary does, committed or not, so it is what caches and the gate compare.
// A binary that cannot be read gets an ID that matches no earlier one.
var ID = sync.OnceValue(func() string {
	if path, err := os.Executable(); err == nil {
		if sum, err := digest.File(path); err == nil {
			return sum[:16]
		}
	}
	return time.Now().Format(time.RFC3339Nano)
})
