package main

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/report"
)

func init() { commands = append(commands, newReportCommand) }

func newReportCommand(g *globals) *cobra.Command {
	var format, siteDir string
	cmd := &cobra.Command{
		Use:   "report RUN | report --site DIR",
		Short: "Print a run's report as HTML, Markdown, JUnit XML, SARIF, GitHub annotations or JSON",
		Long: "Print a run's report. RUN is a run's ID, its folder, or latest. The exit code does not depend on the verdicts.\n" +
			"With --site, write the front page of `serve` as static files, with a badge and a feed.",
		Example: "  hookcanary report latest\n  hookcanary report latest --format junit >junit.xml\n  hookcanary report --site public",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch site := cmd.Flags().Changed("site"); {
			case site && (siteDir == "" || len(args) > 0 || cmd.Flags().Changed("format")):
				return usage.Errorf("--site takes a folder, and covers every run; give neither a RUN nor --format")
			case site:
				return writeSite(cmd.Context(), g, siteDir)
			case len(args) == 0:
				return usage.Errorf("give a run's ID, its folder, or latest; or --site DIR")
			}
			if format = strings.ToLower(format); g.json && cmd.Flags().Changed("format") && format != "json" {
				return usage.Errorf("give --json or --format %s, not both", format)
			} else if g.json {
				format = "json"
			}
			_, run, err := g.loadRun(args[0])
			if err != nil {
				return err
			}
			return report.Write(os.Stdout, run, format)
		},
	}
	cmd.Flags().StringVar(&format, "format", "text", "one of "+strings.Join(report.Formats(), ", "))
	cmd.Flags().StringVar(&siteDir, "site", "", "write the state of all projects into `DIR`, as a static site")
	return cmd
}

// loadRun reads the report of the run that an argument names.
func (g *globals) loadRun(name string) (c *config.Config, run result.Run, err error) {
	if c, err = g.load(); err != nil {
		return nil, run, err
	}
	dir, err := evidence.Locate(c.Work, name)
	if err != nil {
		return nil, run, err
	}
	if run, err = evidence.Load(dir); errors.Is(err, fs.ErrNotExist) {
		err = usage.Errorf("%s has no %s: it is not a run's folder, or the run has not finished", dir, evidence.ReportFile)
	} else if err != nil {
		err = usage.Errorf("%w", err)
	}
	return c, run, err
}
