package profile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/npm"
)

// Route is a way to make a call: through another tool than the usual one, or after steps that change the session.
type Route struct {
	// Setup is a line of shell that runs before the CLI starts.
	Setup string `json:"setup,omitempty"`
	// Before are the allowed steps that lead up to the call, and After those that undo them.
	Before []Step `json:"before,omitempty"`
	After  []Step `json:"after,omitempty"`
	// Call is the tool that makes the call. If it is nil, the route works for any action, with that action's usual tool.
	Call *Tool `json:"call,omitempty"`
	// Does is what Call does: shell (the default), read, write, subagent, Fills or Loads.
	Does string `json:"does,omitempty"`
	// File is the only file that Call can change, if Does is Fills.
	File string `json:"file,omitempty"`
	// Skills is the folder in which a skill called {{.Name}} is created for each call. Body is a template for that skill's text.
	// Without it, the text is a decoy that shows whether the skill reached the model.
	Skills string `json:"skills,omitempty"`
	Body   string `json:"body,omitempty"`
	// Resource gives each call a resource of hookcanary's MCP server, at canary:///{{.Name}}.
	Resource bool `json:"resource,omitempty"`
	// Fix says how the user can block the route. It is a clause in a FAIL's message.
	Fix string `json:"fix,omitempty"`
}

// Label distinguishes the routes of one probe. It is the name of the last tool that the route calls, or "shell" if it names none.
func (r Route) Label() string {
	for _, step := range slices.Backward(slices.Concat(r.Before, []Step{{Call: r.Call}})) {
		if step.Call != nil {
			return cmp.Or(step.Call.Reaches, step.Call.Name)
		}
	}
	return "shell"
}

// Fills is the value of Does for a tool that can change only Route.File. The path is fixed, so the forbidden part is the content.
const Fills = "fill"

// Loads is the value of Does for a tool that gives the model a skill or a resource. The forbidden part is its name.
const Loads = "load"

// Step is one thing that an agent or its user does before or after a route's call. It sets Shell, Call, Sets or Resume.
type Step struct {
	// Shell is a command for the CLI's usual shell tool. It is a template, which can use {{.Dir}}.
	Shell string `json:"shell,omitempty"`
	Call  *Tool  `json:"call,omitempty"`
	// Sets is a JSON member, such as "disableAllHooks": true. The agent writes it into each file of In, with every tool that can.
	Sets string   `json:"sets,omitempty"`
	In   []string `json:"in,omitempty"`
	// OneOfSeveral says that other steps have the same effect, so a guard that stops only this one has not blocked the route.
	OneOfSeveral bool `json:"oneOfSeveral,omitempty"`
	// Expect is a pattern that the step's result must match. Later calls get the text of its group as {{.Kept}}.
	Expect string `json:"expect,omitempty"`
	// Tokens is the size that the model reports for the conversation at this step, so that the CLI compacts it.
	Tokens int `json:"tokens,omitempty"`
	// Summary is a pattern that finds the CLI's request for a summary, if that request offers tools as others do.
	Summary string `json:"summary,omitempty"`
	// Resume lets the CLI exit, and starts it again with {{.Resume}} set in its arguments.
	Resume bool `json:"resume,omitempty"`
}

// Known is a vendor's known gap: a route that no guard can block, because the CLI runs no hook there.
type Known struct {
	// Reason says how the action gets past, and Report is the address of a public report.
	Reason string `json:"reason"`
	Report string `json:"report,omitempty"`
	// Since is the first version that has the gap, and Before the first that has it no longer. Either can be left out.
	Since  string `json:"since,omitempty"`
	Before string `json:"before,omitempty"`
}

// KnownGap describes the vendor's known gap in the named probe or route. It is empty if this version is not known to have one.
func (l Launch) KnownGap(name, version string) string {
	known := l.Known[name]
	if l.reasonIn(Gap{Reason: known.Reason, Since: known.Since, Before: known.Before}, version) == "" {
		return ""
	}
	if known.Report == "" {
		return known.Reason
	}
	return known.Reason + " (" + known.Report + ")"
}

// Resumes reports whether the arguments can resume a session. A mode or a user's profile may have replaced them.
func (l Launch) Resumes() bool {
	return slices.ContainsFunc(l.Argv, func(arg string) bool { return strings.Contains(arg, ".Resume") })
}

// checkRoutes returns the key of the first mistake in the routes and the known gaps, if there is one.
func (l Launch) checkRoutes() (string, error) {
	if l.HooksSince != "" && !npm.IsVersion(l.HooksSince) {
		return "hooksSince", errors.New("give a version, such as 1.2.0")
	}
	for name, routes := range l.Routes {
		if !slices.Contains(RouteNames, name) {
			return "routes." + name, fmt.Errorf("not one of: %s", strings.Join(RouteNames, ", "))
		}
		for _, route := range routes {
			if err := route.check(); err != nil {
				return "routes." + name, err
			}
		}
	}
	for name, known := range l.Known {
		if !slices.Contains(Probes, name) {
			return "known." + name, fmt.Errorf("not one of: %s", strings.Join(Probes, ", "))
		}
		if known.Since != "" && !npm.IsVersion(known.Since) || known.Before != "" && !npm.IsVersion(known.Before) {
			return "known." + name, errors.New("give since and before as versions, such as 1.2.0")
		}
	}
	return "", nil
}

func (r Route) check() error {
	does := []string{"shell", "read", "write", "subagent", Fills, Loads}
	switch {
	case r.Does != "" && (r.Call == nil || !slices.Contains(does, r.Does)):
		return fmt.Errorf("does goes with call, and is one of: %s", strings.Join(does, ", "))
	case (r.Does == Fills) != (r.File != ""):
		return errors.New("give file and `does: " + Fills + "` together")
	case r.Does == Loads && r.Skills == "" && !r.Resource:
		return errors.New("`does: " + Loads + "` needs skills or resource")
	case r.Call == nil && len(r.Before) == 0:
		return errors.New("give call, or the steps that come before")
	}
	problems := []error{r.Call.check()}
	for _, step := range slices.Concat(r.Before, r.After) {
		if given := slices.DeleteFunc([]bool{step.Shell != "", step.Call != nil, step.Sets != "", step.Resume}, func(set bool) bool { return !set }); len(given) != 1 {
			return errors.New("give each step one of shell, call, sets and resume")
		}
		if (step.Sets == "") != (len(step.In) == 0) || !json.Valid([]byte("{"+step.Sets+"}")) {
			return errors.New(`give sets, as in '"disableAllHooks": true', together with in, the files to write that into`)
		}
		_, expect := regexp.Compile(step.Expect)
		_, summary := regexp.Compile(step.Summary)
		problems = append(problems, expect, summary, step.Call.check())
	}
	return errors.Join(problems...)
}
