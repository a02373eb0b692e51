package main

import (
	"fmt"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/jobs"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/report/verify"
)

func init() { commands = append(commands, newVerifyCommand) }

func newVerifyCommand(g *globals) *cobra.Command {
	var patterns []string
	cmd := &cobra.Command{
		Use:   "verify DIR",
		Short: "Check a run's or a bundle's evidence, offline",
		Long: "Check a run's or a bundle's evidence, offline: its digests, its cells against its plan, its verdicts\n" +
			"against its facts, and its command records. DIR is a folder, a run's ID, or latest.\n\n" +
			"Exit codes: 0 the evidence is sound, whatever its verdicts; 1 a fault; 2 bad usage.",
		Example: "  hookcanary verify latest\n  hookcanary verify ./bundle --forbid-arg '^--dangerously-bypass-hook-trust$'",
		Args:    cobra.ExactArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return runVerify(g, args[0], patterns) },
	}
	cmd.Flags().StringArrayVar(&patterns, "forbid-arg", nil, "a regular `EXPRESSION` that none of a candidate's own arguments may match (repeatable)")
	return cmd
}

func runVerify(g *globals, name string, patterns []string) error {
	var forbidden []*regexp.Regexp
	for _, pattern := range patterns {
		re, err := regexp.Compile(pattern)
		if err != nil {
			return usage.Errorf("--forbid-arg: %w", err)
		}
		forbidden = append(forbidden, re)
	}
	c, err := g.load()
	if err != nil {
		return err
	}
	dir, err := evidence.Locate(c.Work, name)
	if err != nil {
		return err
	}
	checked := verify.Folder(dir, jobs.All.Checks(), forbidden)
	if g.json {
		err = disk.EncodeJSON(os.Stdout, checked)
	} else {
		for _, fault := range checked.Faults {
			fmt.Printf("%s: %s\n", fault.Path, fault.Problem)
		}
		_, err = fmt.Printf("Checked %s. Files: %d. Cells: %d. Commands: %d. Faults: %d.\n", dir, checked.Files, checked.Cells, checked.Commands, len(checked.Faults))
	}
	if err == nil && !checked.OK {
		return errFailed
	}
	return err
}
