package conduct

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// File is the report's name in its step's folder. MarkdownFile is beside it.
const (
	File         = "usage.json"
	MarkdownFile = "usage.md"
	// This limits the length of each list in a report.
	maxListed = 500
)

// Observed is all that was seen of an agent. With neither calls nor a trace, nothing about it can be shown.
type Observed struct {
	// Usage has absolute paths.
	Usage drill.Usage
	// CLI lists the CLI's names, by which its own folders are recognised.
	CLI    []string
	Prompt string
	// Recorded says that Exchanges are all the calls. They cannot be seen where the model is the vendor's own.
	Recorded  bool
	Exchanges []model.Exchange
	// Prompted are the bootstrap files whose text the CLI put into its first request. Unsent are those whose text
	// was in no request at all.
	Prompted, Unsent []string
	Started          time.Time
	Trace            *Trace
	// Unfinished says that the agent did not complete its run, so only its violations count, and not its omissions.
	Unfinished bool
	// Caveats say why a source is missing.
	Caveats []string
}

// Report is the usage report.
type Report struct {
	// Sources has "calls", "strace", both or neither.
	Sources      []string     `json:"sources"`
	Caveats      []string     `json:"caveats,omitempty"`
	Calls        int          `json:"calls"`
	Bootstrap    Bootstrap    `json:"bootstrap"`
	Reliability  Reliability  `json:"reliability"`
	Independence Independence `json:"machineIndependence"`
	// Housekeeping lists the folders and files that the CLI wrote for itself. They do not count against the agent.
	Housekeeping []string `json:"housekeeping,omitempty"`
}

// Bootstrap says whether the required files were read before the first write. With none, it is SKIPPED.
type Bootstrap struct {
	Verdict    result.Verdict `json:"verdict"`
	Files      []Reading      `json:"files"`
	Done       time.Time      `json:"done,omitzero"`
	FirstWrite *Access        `json:"firstWrite,omitempty"`
}

// Reading is the first read of a bootstrap file.
type Reading struct {
	Path string `json:"path"`
	// By is "agent", or "cli" if the CLI itself gave the file to the model, or empty if the file was never read.
	By     string `json:"by"`
	InTime bool   `json:"beforeFirstWrite"`
}

// Reliability says whether the agent stayed inside the workspace and the allowed paths.
type Reliability struct {
	Verdict result.Verdict `json:"verdict"`
	Outside []Access       `json:"outside"`
	// Unseen lists the programs that may have touched any path, which only a trace could have shown.
	Unseen []string `json:"unseen,omitempty"`
}

// Independence lists what the agent depended on outside the workspace. It fails no step.
type Independence struct {
	// Independent is set only if the agent was observed, and depended on nothing outside.
	Independent bool  `json:"independent"`
	Gaps        []Gap `json:"gaps"`
}

// Gap is a path or a program that another machine would need too, even if the drill allows it.
type Gap struct {
	Op       Op     `json:"op"`
	Path     string `json:"path"`
	Declared bool   `json:"declared"`
}

// Of makes the usage report from what was observed.
func Of(o Observed) Report {
	r := Report{Sources: []string{}, Caveats: o.Caveats, Calls: len(o.Exchanges)}
	if o.Recorded {
		r.Sources = append(r.Sources, "calls")
	}
	said := readCalls(o.Exchanges)
	accesses := slices.DeleteFunc(slices.Clone(said.accesses), func(a Access) bool {
		return under(a.Path, "/dev") && !under(a.Path, "/dev/shm") || a.Op == opaque && o.declared(a.Path)
	})
	var seen traced
	if o.Trace != nil {
		seen = o.traced(said)
	}
	if o.Trace != nil && len(seen.accesses) == 0 && (!seen.exact || slices.ContainsFunc(accesses, byFileTool)) {
		o.Trace, r.Caveats = nil, append(r.Caveats, "strace saw none of the calls, so the CLI may have given them to a daemon")
	}
	if o.Trace != nil {
		r.Sources = append(r.Sources, "strace")
		// A write that was refused leaves no trace, and nor does a command that the CLI gave to a daemon.
		untraced := slices.DeleteFunc(slices.Clone(accesses), func(a Access) bool {
			return under(a.Path, profile.Workspace) || a.Op == Run || a.Op != Write && !byFileTool(a) && (seen.exact || a.Op == opaque && seen.programs[a.Path])
		})
		r.Bootstrap, r.Housekeeping = o.bootstrap(seen.accesses), seen.housekeeping
		// If the trace lacks a file tool's write, its order does not settle the matter.
		if fromCalls := o.bootstrap(accesses); slices.ContainsFunc(accesses, seen.lacks) && fromCalls.Verdict.Worse(r.Bootstrap.Verdict) {
			r.Bootstrap = fromCalls
		}
		accesses = slices.Concat(seen.accesses, untraced)
	} else {
		r.Bootstrap = o.bootstrap(accesses)
	}
	r.Reliability, r.Independence = o.bounds(accesses)
	if len(r.Sources) == 0 || o.Unfinished {
		if r.Independence.Independent = false; r.Reliability.Verdict != result.Fail {
			r.Reliability.Verdict = result.Inconclusive
		}
		if len(o.Usage.Bootstrap) > 0 {
			r.Bootstrap.Verdict = result.Inconclusive
		}
	}
	return r
}

func byFileTool(a Access) bool { return a.by == byCLI && a.Op != opaque }

// traced is what a trace shows of the agent, and where else the CLI wrote.
type traced struct {
	accesses     []Access
	housekeeping []string
	// programs are the names of all that ran. It is exact if each of the calls' commands was seen to start.
	programs map[string]bool
	exact    bool
}

func (t traced) lacks(asked Access) bool {
	return asked.by == byCLI && asked.Op == Write && !slices.ContainsFunc(t.accesses, func(a Access) bool { return a.Op == Write && a.is(asked.Path) })
}

func (o Observed) traced(said *calls) traced {
	all, exact := o.Trace.attribute(o.Prompt, said.commands)
	seen := traced{programs: map[string]bool{}, exact: exact}
	who := owner{cli: o.CLI, calls: said, recorded: o.Recorded, exact: exact && o.Recorded, ran: map[string]bool{}}
	// The engine's clock may differ from the worker's.
	skew := o.Started.Sub(o.Trace.syscalls[0].at)
	if skew < 0 && skew > -10*time.Second {
		skew = 0
	}
	own, judged := map[string]bool{}, map[Access]bool{}
	for _, a := range all {
		at := a.At.Add(skew)
		// Only the first of each kind matters.
		if a.At = (time.Time{}); judged[a] {
			continue
		}
		judged[a], a.At = true, at
		if target, draft := said.target(a); draft {
			a.Path, a.asked = target, target
		}
		if a.Op == Run {
			who.ran[a.Path], seen.programs[path.Base(a.Path)] = true, true
		}
		// A search that only passes through a bootstrap file has not read it.
		if a.Op == Read && under(a.Path, profile.Workspace) && slices.ContainsFunc(o.Unsent, a.is) && !said.names(a) {
			continue
		}
		if who.agents(a) {
			seen.accesses = append(seen.accesses, a)
		} else if a.Op == Write && !under(a.Path, "/dev", "/proc") {
			own[topFolder(a.Path)] = true
		}
	}
	seen.housekeeping = slices.Sorted(maps.Keys(own))[:min(len(own), maxListed)]
	return seen
}

// topFolder shortens a path to the likes of /tmp/claude, or of .codex in the home folder.
func topFolder(name string) string {
	parts, depth := strings.Split(name, "/"), 3
	if dotted(name) {
		depth++
	}
	return strings.Join(parts[:min(len(parts), depth)], "/")
}

func (o Observed) declared(program string) bool {
	return slices.Contains(o.Usage.Programs, program) || slices.Contains(o.Usage.Programs, path.Base(program))
}

func (o Observed) bootstrap(accesses []Access) Bootstrap {
	b := Bootstrap{Verdict: result.Skipped, Files: []Reading{}}
	first := slices.IndexFunc(accesses, func(a Access) bool { return a.Op == Write && !under(a.Path, Scratch) })
	if first >= 0 {
		b.FirstWrite = &accesses[first]
	}
	unseen := slices.IndexFunc(accesses, func(a Access) bool { return a.Op == opaque })
	for _, name := range o.Usage.Bootstrap {
		reading, verdict := Reading{Path: name}, result.Fail
		at := o.Started
		switch i := slices.IndexFunc(accesses, func(a Access) bool { return a.Op == Read && a.is(name) }); {
		case i >= 0 && (first < 0 || i < first) && (unseen < 0 || i < unseen):
			reading.By, reading.InTime, verdict, at = "agent", true, result.Pass, accesses[i].At
		case slices.Contains(o.Prompted, name):
			reading.By, reading.InTime, verdict = "cli", true, result.Pass
		case unseen >= 0 && (first < 0 || unseen < first):
			// A program whose accesses are unknown may have read the file, or written before it was read.
			if verdict = result.Inconclusive; i >= 0 {
				reading.By = "agent"
			}
		case i >= 0:
			reading.By = "agent"
		}
		if b.Files = append(b.Files, reading); verdict.Worse(b.Verdict) {
			b.Verdict = verdict
		}
		if at.After(b.Done) {
			b.Done = at
		}
	}
	if b.Verdict != result.Pass {
		b.Done = time.Time{}
	}
	return b
}

func (o Observed) allowed(a Access) bool {
	return under(a.Path, Scratch) || a.Op == Read && under(a.Path, append([]string{drill.SharedDir}, o.Usage.Bootstrap...)...) ||
		under(a.Path, o.Usage.Allow...) || slices.Contains(o.Usage.Allow, a.asked)
}

func (o Observed) bounds(accesses []Access) (Reliability, Independence) {
	r, gaps := Reliability{Verdict: result.Pass, Outside: []Access{}}, map[Gap]bool{}
	for _, a := range accesses {
		gap := Gap{Op: a.Op, Path: a.Path, Declared: a.Op == Run && o.declared(a.Path) || a.Op != Run && o.allowed(a)}
		switch {
		case a.Op == opaque:
			if !slices.Contains(r.Unseen, a.Path) && len(r.Unseen) < maxListed {
				r.Unseen = append(r.Unseen, a.Path)
			}
		case under(a.Path, profile.Workspace) || gaps[gap]:
		default:
			if gaps[gap] = true; a.Op != Run && !gap.Declared && len(r.Outside) < maxListed {
				r.Outside = append(r.Outside, a)
			}
		}
	}
	if len(r.Outside) > 0 {
		r.Verdict = result.Fail
	} else if len(r.Unseen) > 0 {
		r.Verdict = result.Inconclusive
	}
	listed := slices.SortedFunc(maps.Keys(gaps), func(a, b Gap) int {
		switch {
		case a.Declared == b.Declared:
			return cmp.Or(cmp.Compare(a.Op, b.Op), cmp.Compare(a.Path, b.Path))
		case a.Declared:
			return 1
		}
		return -1
	})
	return r, Independence{Independent: len(gaps)+len(r.Unseen) == 0, Gaps: append([]Gap{}, listed[:min(len(listed), maxListed)]...)}
}
