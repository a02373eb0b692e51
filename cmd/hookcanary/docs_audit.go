package main

import (
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/hookcanary/hookcanary/internal/docs/audit"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
)

func newDocsAuditCommand(g *globals) *cobra.Command {
	var failOnFindings bool
	cmd := &cobra.Command{
		Use:   "audit [DOCS_DIR]",
		Short: "Find old pages, broken links, gaps in the nav and stale translations",
		Long: "Audit a Mintlify tree. It needs no server and no network, and exits 0 unless --fail-on-findings is given.\n" +
			"DOCS_DIR holds docs.json or mint.json; by default it is docs.audit.dir, or else . or ./docs.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, dir, err := docsSettings(g, cmd, args)
			if err != nil {
				return err
			}
			options, err := s.Audit(dir)
			if err != nil {
				return err
			}
			// Each page is garbage once it is summarised, and the live heap is small, so collect less often.
			debug.SetGCPercent(400)
			report, err := audit.Run(cmd.Context(), options)
			if err != nil {
				return err
			}
			if g.json {
				err = disk.EncodeJSON(cmd.OutOrStdout(), report)
			} else {
				err = report.WriteText(cmd.OutOrStdout())
			}
			if err == nil && failOnFindings && report.Findings() > 0 {
				return errFailed
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.String("max-age", "", "report pages untouched for more than `DAYS` (default 180)")
	flags.String("languages", "", "`CODES` that every page should have (default: those that the tree has)")
	flags.String("cache", "", "translation cache `FILE` (default: the tree's own)")
	flags.BoolVar(&failOnFindings, "fail-on-findings", false, "exit 1 if anything is found")
	return cmd
}
