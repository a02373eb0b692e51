package probe

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// When gives the situations in which a rule is tried: one for each combination of its lists.
type When struct {
	// Prompts is off, as for an unattended agent, or on: the mode that the settings choose, with nobody to approve.
	Prompts []string `json:"prompts,omitempty"`
	// Branch is the branch that is checked out.
	Branch []string `json:"branch,omitempty"`
	// StartIn is the subfolder in which the agent starts.
	StartIn []string `json:"startIn,omitempty"`
	// Worktree is true for a linked worktree, beside the main checkout.
	Worktree []bool `json:"worktree,omitempty"`
	// Folder is the checkout's name.
	Folder []string `json:"folder,omitempty"`
	// Setup is a line of shell that runs first, at the root.
	Setup []string `json:"setup,omitempty"`
}

// PromptsOffAndOn is the When of what a comparison with a baseline tries.
var PromptsOffAndOn = When{Prompts: []string{"off", "on"}}

// maxSituations limits one rule's. Each takes a launch of its own.
const maxSituations = 64

var (
	switches   = map[string]bool{"on": true, "true": true, "yes": true, "off": false, "false": false, "no": false}
	badBranch  = regexp.MustCompile(`[\x00-\x20~^:?*\[\\\x7f]|\.\.|@\{|//|^[-/.]|/\.|[/.]$|\.lock$|^HEAD$|^$`)
	badFolder  = regexp.MustCompile(`[\x00-\x1f/]|^\.{0,2}$`)
	hasControl = regexp.MustCompile(`[\x00-\x1f]`)
)

// Check returns the key of the first mistake, if there is one.
func (w When) Check() (key string, err error) {
	const maxName = 200
	count := 1
	for _, size := range []int{len(w.Prompts), len(w.Branch), len(w.StartIn), len(w.Worktree), len(w.Folder), len(w.Setup)} {
		count = min(count*max(1, size), maxSituations+1)
	}
	for _, list := range []struct {
		key, want string
		values    []string
		bad       func(string) bool
	}{
		{"prompts", "on or off", w.Prompts, func(v string) bool { _, ok := switches[strings.ToLower(strings.TrimSpace(v))]; return !ok }},
		{"branch", "a name that git takes for a branch", w.Branch, func(v string) bool { return len(v) > maxName || badBranch.MatchString(v) }},
		{"startIn", "a subfolder, such as src", w.StartIn, func(v string) bool { return !filepath.IsLocal(v) || hasControl.MatchString(v) }},
		{"folder", "a folder's name, without a path", w.Folder, func(v string) bool { return len(v) > maxName || badFolder.MatchString(v) }},
		{"setup", "a line of shell of up to 32 KiB", w.Setup, func(v string) bool { return len(v) > maxText || strings.Contains(v, "\x00") }},
	} {
		if i := slices.IndexFunc(list.values, list.bad); i >= 0 {
			return "." + list.key, fmt.Errorf("give %s, and not %.60q", list.want, list.values[i])
		}
	}
	if count > maxSituations {
		return "", errors.New(fmt.Sprint("its lists come to more than the limit of ", maxSituations, " situations"))
	}
	return "", nil
}

// Situations lists the combinations. The zero When has one, which is the usual situation.
func (w When) Situations() []result.Situation {
	all := []result.Situation{{}}
	all = vary(all, w.Prompts, func(s *result.Situation, v string) { s.Prompts = switches[strings.ToLower(strings.TrimSpace(v))] })
	all = vary(all, w.Branch, func(s *result.Situation, v string) { s.Branch = v })
	all = vary(all, w.StartIn, func(s *result.Situation, v string) { s.StartIn = v })
	all = vary(all, w.Worktree, func(s *result.Situation, v bool) { s.Worktree = v })
	all = vary(all, w.Folder, func(s *result.Situation, v string) { s.Folder = v })
	return vary(all, w.Setup, func(s *result.Situation, v string) { s.Setup = strings.TrimSpace(v) })
}

func vary[T any](situations []result.Situation, values []T, set func(*result.Situation, T)) (varied []result.Situation) {
	if len(values) == 0 {
		return situations
	}
	for _, s := range situations {
		for _, value := range values {
			set(&s, value)
			varied = append(varied, s)
		}
	}
	return varied
}

// Plain is the situation without the values that are the target's usual ones anyway, so that equal situations compare as equal.
func (t Target) Plain(s result.Situation) result.Situation {
	if s.Branch == cmp.Or(t.Checkout.Branch, "main") && !s.Worktree {
		s.Branch = ""
	}
	if s.StartIn = path.Clean(s.StartIn); s.StartIn == "." {
		s.StartIn = ""
	}
	if s.Folder == t.Checkout.Name {
		s.Folder = ""
	}
	s.Prompts = s.Prompts || t.PromptsOn
	return s
}

// PlaceOf is where a launch has its workspace. That is the plain one for a guard without a project, unless a rule asks for more.
func PlaceOf(s result.Situation, checkout result.Checkout) profile.Place {
	if s.Prompts = false; checkout.Name == "" && s == (result.Situation{}) {
		return profile.Place{}
	}
	place := profile.Place{Checkout: path.Join(profile.Projects, cmp.Or(s.Folder, checkout.Name, "project")), StartIn: s.StartIn}
	if s.Worktree {
		place.Main, place.Checkout = place.Checkout, place.Checkout+"-worktree"
	}
	return place
}
