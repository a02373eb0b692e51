package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookcanary/hookcanary/internal/deliver/message"
	"github.com/hookcanary/hookcanary/internal/jobs"
	"github.com/hookcanary/hookcanary/internal/ops/health"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/starter"
)

func init() { commands = append(commands, newStatusCommand) }

func newStatusCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show each job's last result, its age and the next run",
		Long: "Show each job's last result, its age and the next run.\n\n" +
			"It reads only the work dir, so it works when all else is down. It shows the config file's project,\n" +
			"or every project if there is no file. It exits 3 when a job is overdue or last ended with NO REPORT,\n" +
			"a delivery has failed, or a record such as the ledger cannot be read.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, err := g.load()
			if err != nil {
				return err
			}
			now := time.Now()
			check := health.Check
			if c.Source.Name == "" {
				check = health.CheckAll
			}
			report, err := check(jobs.All, c, now)
			switch {
			case err != nil:
			case g.json:
				err = disk.EncodeJSON(cmd.OutOrStdout(), report)
			case len(report.Jobs) == 0 && report.Healthy:
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "No job has run in %s, and none is scheduled; `hookcanary serve` schedules them.\n", c.Work)
			default:
				err = printStatus(cmd.OutOrStdout(), report, now)
			}
			if len(report.OtherProjects) > 0 {
				cmd.PrintErrf("note: this is the project %s; the work dir also has %s\n", report.Project, strings.Join(report.OtherProjects, ", "))
			}
			if roster, _, _ := schedule.Roster(c.Work); len(roster) > 0 && !starter.Served(c) {
				cmd.PrintErrln("warning: `hookcanary serve` is not running, so no schedule will start a job")
			}
			if err == nil && !report.Healthy {
				return errUnproven
			}
			return err
		},
	}
}

func printStatus(w io.Writer, report health.Report, now time.Time) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "JOB\tSCHEDULE\tNEXT RUN\tLAST RUN\tEXIT\tRESULT")
	for _, job := range report.Jobs {
		when, next, last := "-", "-", "never\t-\t-"
		if job.Schedule != "" {
			when = job.Schedule
		}
		switch {
		case job.Overdue:
			next = "OVERDUE"
		case job.Running:
			next = "running"
		case job.Paused:
			next = "paused"
		case !job.Next.IsZero():
			next = job.Next.Format("2006-01-02 15:04 UTC") + ", in " + message.Age(job.Next.Sub(now))
		}
		if job.Last != nil {
			last = fmt.Sprintf("%s ago\t%d\t%s", message.Age(now.Sub(job.Last.Finished)), job.Last.Exit, excerpt.Line(job.Last.Summary))
		}
		name := job.Name
		if slices.ContainsFunc(report.Jobs, func(other health.Job) bool { return other.Project != job.Project }) {
			name += " (" + job.Project + ")"
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", name, when, next, last)
	}
	for _, problem := range report.Problems {
		_, _ = fmt.Fprintf(table, "\n! %s", excerpt.Line(problem))
	}
	if len(report.Problems) > 0 {
		_, _ = fmt.Fprintln(table)
	}
	return table.Flush()
}
