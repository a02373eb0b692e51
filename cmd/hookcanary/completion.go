package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/config"
)

// addCompletions teaches cobra's completion command the values of the flags that several commands share.
func addCompletions(cmd *cobra.Command, g *globals) {
	for flag, complete := range map[string]cobra.CompletionFunc{
		"cli":     g.completeList(cliLabels),
		"probe":   g.completeList(probeNames),
		"channel": cobra.FixedCompletions([]string{"stable", "beta"}, cobra.ShellCompDirectiveNoFileComp),
	} {
		// It fails only for a command that has no such flag.
		_ = cmd.RegisterFlagCompletionFunc(flag, complete)
	}
	for _, child := range cmd.Commands() {
		addCompletions(child, g)
	}
}

// completeList completes the last item of a list with commas.
func (g *globals) completeList(choices func(*config.Config) []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (lines []string, _ cobra.ShellCompDirective) {
		c, err := g.load()
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		for _, choice := range choices(c) {
			if line := typed[:strings.LastIndex(typed, ",")+1] + choice; strings.HasPrefix(line, typed) {
				lines = append(lines, line)
			}
		}
		return lines, cobra.ShellCompDirectiveNoFileComp
	}
}

func cliLabels(c *config.Config) (labels []string) {
	catalog, _ := c.Catalog()
	for _, name := range catalog.Names() {
		labels = append(labels, name)
		for _, mode := range catalog[name].ModeNames() {
			labels = append(labels, name+":"+mode)
		}
	}
	return labels
}

func probeNames(c *config.Config) []string {
	return slices.Concat(profile.Probes, slices.Sorted(maps.Keys(c.CustomProbes)), slices.Sorted(maps.Keys(c.Rules)))
}
