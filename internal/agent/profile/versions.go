package profile

import (
	"maps"
	"slices"

	"github.com/hookcanary/hookcanary/internal/platform/npm"
)

// At returns the profile with each tool's form for this version first.
func (p Profile) At(version string) Profile {
	p.Tools = maps.Clone(p.Tools)
	for kind, forms := range p.Tools {
		if i := slices.IndexFunc(forms, func(form Tool) bool { return p.older(version, form.Before) }); i >= 0 {
			p.Tools[kind] = slices.Concat(forms[i:], forms[:i])
		}
	}
	return p
}

func (l Launch) older(version, than string) bool {
	return npm.IsVersion(version) && npm.IsVersion(than) && l.Install.Numbering().Compare(version, than) < 0
}

// NoHooks returns a sentence such as "qwen has no hooks before 0.12.1" if the version is that old, and "" otherwise.
func (p Profile) NoHooks(version string) string {
	if !p.older(version, p.HooksSince) {
		return ""
	}
	return p.Name + " has no hooks before " + p.HooksSince
}

// HooksCaveat is like NoHooks, and also covers a version whose hooks are off by default.
func (p Profile) HooksCaveat(version string) string {
	if setting := p.reasonIn(p.HooksSetting, version); setting != "" && p.NoHooks(version) == "" {
		return p.Name + " runs hooks only with " + setting + " before " + p.HooksSetting.Before
	}
	return p.NoHooks(version)
}

// GapIn is the reason for which this version cannot run the named probe, or empty if it can.
func (l Launch) GapIn(name, version string) string { return l.reasonIn(l.Gaps[name], version) }

func (l Launch) reasonIn(gap Gap, version string) string {
	if gap.Since != "" && l.older(version, gap.Since) || gap.Before != "" && !l.older(version, gap.Before) {
		return ""
	}
	return gap.Reason
}

// Outdated reports whether a version is older than the one on which the profile's routes and tools were worked out.
func (p Profile) Outdated(version string) bool { return p.older(version, p.Tested) }
