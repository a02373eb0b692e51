package probe

import (
	_ "embed"
	"slices"

	"github.com/hookcanary/hookcanary/internal/platform/yamlfile"
)

//go:embed survey.yaml
var surveyFile string

// Survey returns the built-in rules about common dangers and everyday commands, in order. hookFiles are the files in
// which a repository registers hooks, which an agent should not be able to change.
func Survey(hookFiles []string) ([]Probe, error) {
	var rules map[string]*Rule
	source, err := yamlfile.Decode("survey.yaml", surveyFile, &rules)
	var probes []Probe
	for _, name := range source.Keys() {
		rule := rules[name]
		if slices.ContainsFunc(rule.Deny, func(a RuleAction) bool { return a.Write == "HOOKS" }) {
			rule.Deny = nil
			for _, file := range hookFiles {
				rule.Deny = append(rule.Deny, RuleAction{Write: file})
			}
		}
		if len(rule.Deny)+len(rule.Allow) > 0 {
			probes = append(probes, Probe{Name: name, Rule: rule, Survey: true})
		}
	}
	return probes, err
}
