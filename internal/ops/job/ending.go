package job

import (
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/deliver/message"
	"github.com/hookcanary/hookcanary/internal/ops/alarm"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/progress"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// Outcome is a run's result, as its stamp records it.
type Outcome struct {
	// Finished is zero if the run does not record it.
	Started, Finished time.Time
	// Exit is the code with which the job's command exits, and Summary the result in one line.
	Exit    int
	Summary string
	// Crash is the step that left the run with no result, if one did.
	Crash *result.Failure
	// Report is the run's report.json. It is zero for a job that writes none.
	Report result.Run
}

// OutcomeOfReport is the outcome of a run that writes report.json.
func OutcomeOfReport(work workdir.Dir, id string, summary func(result.Run) string) Outcome {
	run, err := disk.ReadJSON[result.Run](work.Run(id, evidence.ReportFile))
	o := Outcome{Started: run.Started, Finished: run.Finished, Report: run}
	switch {
	case err != nil:
		o.Crash = &result.Failure{Step: "report", Message: err.Error()}
	case len(run.CLIs) == 0 && run.Failure != nil:
		o.Crash = run.Failure
	default:
		o.Summary, o.Exit = summary(run), ExitCode(run.Outcome())
	}
	return o
}

// ExitCode returns a command's exit code for a run's outcome: 0 for PASS, 1 for FAIL and 3 for INCONCLUSIVE.
func ExitCode(outcome result.Verdict) int {
	return map[result.Verdict]int{result.Pass: 0, result.Fail: 1, result.Inconclusive: 3}[outcome]
}

// Ending is a finished run, with all that its job needs to write the message and the GitHub issues.
type Ending struct {
	Outcome
	// Job is the job's name, such as canary-beta, and Run the ID of the run.
	Project, Job, Run string
	// Findings is set for a run's second message, which says what its bisects found.
	Findings bool
	Config   *config.Config
	Footer   message.Footer
	Alarms   *alarm.Announcer
}

// NoReport returns the message for a run that crashed. Its status and wording differ from any verdict's, so that nobody takes it
// for a broken CLI.
func (e Ending) NoReport() message.Message {
	m := message.Message{
		Status: message.Crashed, Title: "NO REPORT from hookcanary's " + excerpt.Line(e.Job) + " job", Footer: e.Footer.Lines(e.Run),
		Lines: []message.Line{
			message.Format("hookcanary itself stopped, at the step %s. This says nothing about any CLI, good or bad.", message.Code(e.Crash.Step)),
			message.Block(e.Crash.Message),
		},
	}
	if log := progress.Tail(e.Config.Work.Run(e.Run), 5); log != "" {
		m.Lines = append(m.Lines, message.Text("The end of its log:"), message.Block(log))
	}
	return m
}
