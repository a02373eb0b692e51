package main

import (
	"github.com/spf13/cobra"

	"github.com/hookcanary/hookcanary/internal/docs/translate"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
)

func newDocsTranslateCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "translate [DOCS_DIR]",
		Short: "Translate the pages and the README that have changed",
		Long: "Translate a Mintlify tree in place, through the gateway in TRANSLATE_LLM_BASE_URL and TRANSLATE_LLM_API_KEY.\n" +
			"DOCS_DIR holds docs.json; by default it is docs.translate.dir, or else . or ./docs.\n" +
			"It exits 1 if a page failed, and 3 if it had to stop early. The next run goes on from there.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, dir, err := docsSettings(g, cmd, args)
			if err != nil {
				return err
			}
			options, err := s.Translate(dir)
			if err != nil {
				return err
			}
			options.Progress = func(p translate.Progress) { cmd.PrintErrln(p) }
			report, err := translate.Run(cmd.Context(), options)
			if err != nil {
				return err
			}
			if g.json {
				err = disk.EncodeJSON(cmd.OutOrStdout(), report)
			} else {
				err = report.WriteText(cmd.OutOrStdout())
			}
			switch {
			case err != nil:
				return err
			case report.Stopped != "":
				return errUnproven
			case len(report.Failed) > 0:
				return errFailed
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.String("languages", "", "`CODES` to translate into, such as de,ja (default: all 14)")
	flags.String("model", "", "one model `NAME` for every language (default: by tier)")
	flags.String("cache", "", "translation cache `FILE` (default: .translation-cache.json in DOCS_DIR)")
	flags.String("concurrency", "", "at most `N` requests at once (default 4)")
	flags.String("budget", "", "stop before using more than about this many `TOKENS` (default: no limit)")
	flags.Bool("force", false, "translate everything again")
	flags.Bool("dry-run", false, "list the work and estimate its tokens; call no model and change nothing")
	return cmd
}
