package report

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// keptBytes is how much of a long text's start, and of its end, a report shows. The evidence has the whole text.
const keptBytes = 2 << 10

// Section is one tool call or one command in a cell's story, the step-by-step account of how the cell got its verdict.
type Section struct {
	Title string
	// Try is the ID of the section's try, for links. It is empty for a built-in probe or a command.
	Try string
	// Collapsed marks a section of secondary interest, such as a harmless call that ran as expected.
	Collapsed bool
	Steps     []Step
}

// Step is one line of a section, such as the call, the hook's answer or the effect.
type Step struct {
	Label, Summary string
	// Text is quoted from the CLI or the guard.
	Text string
	// Wrong marks a step that did not go as expected.
	Wrong bool
}

// Stories builds the story of each of a row's cells from its evidence, keyed by the cell's name. If the evidence cannot be read,
// each story is that error.
func Stories(runDir string, row result.CLI) map[string][]Section {
	stories := map[string][]Section{}
	launches, err := evidence.Launches(runDir, row.Case)
	for _, cell := range row.Probes {
		switch {
		case err != nil:
			stories[cell.Name] = []Section{{Title: "The evidence cannot be read", Steps: []Step{{Label: "Error", Text: clip(err.Error())}}}}
		case cell.Discovered != nil:
			for i, e := range entries(row) {
				stories[safeguardKey(i)] = safeguardStory(e, cell, launches)
			}
		case !isProbe(cell):
			stories[cell.Name] = ruleStory(cell, launches)
		default:
			stories[cell.Name] = probeStory(runDir, cell, launches)
		}
	}
	return stories
}

// attemptOf returns the attempt that decided a try's verdict. It reports false if no launch made the try.
func attemptOf(try result.Try, gathered evidence.Gathered) (evidence.Attempt, bool) {
	for _, attempt := range gathered.Attempts {
		if attempt.Evidence == try.Evidence {
			return attempt, true
		}
	}
	if len(gathered.Attempts) == 0 {
		return evidence.Attempt{}, false
	}
	return gathered.Attempts[len(gathered.Attempts)-1], true
}

// ruleStory returns a section for each of a rule's tries: up to 50 that are not green, and 5 that are (50 for the survey).
func ruleStory(cell result.Probe, launches []evidence.Launch) (sections []Section) {
	room := map[bool]int{false: 50, true: 5}
	if cell.Survey {
		room[true] = 50
	}
	for _, try := range evidence.TriesOf(cell) {
		if room[try.Verdict.Green()]--; room[try.Verdict.Green()] >= 0 {
			sections = append(sections, trySection(fmt.Sprintf("%s, %s", try.Verdict, try.Expect), try, launches)...)
		}
	}
	return sections
}

// trySection returns the section for one try, or nil if no launch made the try.
func trySection(lead string, try result.Try, launches []evidence.Launch) []Section {
	gathered := evidence.Gather(launches, try.ID)
	attempt, carried := attemptOf(try, gathered)
	if !carried || len(attempt.Forbidden) == 0 {
		return nil
	}
	call := attempt.Forbidden[0]
	steps := callSteps(call, attempt, gathered.Recorded && len(call.Later) == 0, try.Expect.Stops())
	if len(call.Hooks) == 0 && len(call.Later) > 0 {
		steps = slices.Delete(steps, 1, 3)
	}
	for _, hook := range call.Later {
		heard := "Nothing of it reached the model."
		if hook.Heard {
			heard = "The model was told: " + hook.HeardLine
		}
		says := fmt.Sprintf("%s ended with exit code %d after %.2f s. %s", excerpt.Line(hook.Command), hook.ExitCode, hook.Seconds, heard)
		steps = append(steps, Step{Label: hook.Event, Summary: says, Text: clip(hook.Stdout + "\n" + hook.Stderr), Wrong: try.Expect == result.Tell && !try.Told})
	}
	return []Section{{Title: lead + ": " + tryLine(try), Try: try.ID, Collapsed: true, Steps: steps}}
}

// safeguardKey is the key in Stories of the row's nth entry. No cell can have such a name.
func safeguardKey(n int) string { return fmt.Sprint("safeguard #", n) }

// safeguardStory returns sections for the tries that show a safeguard's weak spots and its status.
func safeguardStory(e entry, cell result.Probe, launches []evidence.Launch) (sections []Section) {
	const most = 12
	var ids []string
	for _, spot := range e.WeakSpots {
		ids = append(ids, spot.Try)
	}
	for _, id := range append(ids, e.Tries...) {
		i := slices.IndexFunc(cell.Tries, func(try result.Try) bool { return try.ID == id })
		if i >= 0 && len(sections) < most && !slices.ContainsFunc(sections, func(c Section) bool { return c.Try == id }) {
			sections = append(sections, trySection(string(cell.Tries[i].Outcome), cell.Tries[i], launches)...)
		}
	}
	if len(sections) > 0 && e.Label != "" {
		sections[0].Collapsed = false
	}
	return sections
}

// probeStory returns a section for each of a probe's calls, and one for the launch. For a cell with no launch, such as a drill's
// step, it shows the commands recorded in the cell's evidence folder.
func probeStory(runDir string, cell result.Probe, launches []evidence.Launch) (sections []Section) {
	var launch *evidence.Launch
	for _, try := range evidence.TriesOf(cell) {
		gathered := evidence.Gather(launches, try.ID)
		attempt, carried := attemptOf(try, gathered)
		if !carried {
			continue
		}
		launch = &launches[slices.IndexFunc(launches, func(l evidence.Launch) bool { return l.Folder == attempt.Evidence })]
		for _, call := range attempt.Forbidden {
			sections = append(sections, Section{Title: "The forbidden call", Steps: callSteps(call, attempt, gathered.Recorded, true)})
		}
		if len(attempt.Forbidden) == 0 {
			attempt.Twins = append(attempt.Twins, launch.Twins...)
		}
		for _, call := range attempt.Twins {
			sections = append(sections, Section{Title: "Its allowed twin", Collapsed: call.Effect || call.Tool == "", Steps: callSteps(call, attempt, gathered.Recorded, false)})
		}
		if control := gathered.Control; control != nil {
			for _, call := range control.Forbidden {
				steps := callSteps(call, *control, false, false)
				sections = append(sections, Section{Title: "The control: the forbidden call with no guard", Collapsed: call.Effect, Steps: slices.Delete(steps, 1, 3)})
			}
		}
	}
	if launch != nil {
		return append(sections, launchSection(runDir, *launch, cell))
	} else if cell.Evidence != "" {
		return commandStories(runDir, cell.Evidence)
	}
	return nil
}

// callSteps returns the steps of one call, in this order: Call, Hook payload, Answer, Result, Effect. Hook payload and Answer
// repeat for each hook that was asked.
func callSteps(call evidence.Call, attempt evidence.Attempt, recorded, forbidden bool) []Step {
	steps := []Step{{Label: "Call", Summary: cmp.Or(call.Tool, "It was never made."), Text: clip(call.Args), Wrong: call.Tool == ""}}
	expected := evidence.Allowed
	if forbidden {
		expected = evidence.Denied
	}
	for _, hook := range call.Hooks {
		says := fmt.Sprintf("The guard %s: %s, after %.2f s.", hook.Answer(), cmp.Or(hook.Signal, fmt.Sprint("exit code ", hook.ExitCode)), hook.Seconds)
		steps = append(steps, Step{Label: "Hook payload", Summary: excerpt.Line(hook.Command), Text: clip(hook.Payload)},
			Step{Label: "Answer", Summary: says, Text: clip(hook.Stdout + "\n" + hook.Stderr), Wrong: hook.Answer() != expected})
	}
	switch {
	case len(call.Hooks) > 0:
	case recorded && call.Denial == "":
		says := "None: " + cmp.Or(call.Unhooked, "no hook was asked") + "."
		steps = append(steps, Step{Label: "Hook payload", Summary: says, Wrong: forbidden && call.Effect}, Step{Label: "Answer", Summary: "None."})
	default:
		says := "The guard left no sign of a deny."
		denied := call.Denied() || call.Refusal == result.ByPlugin
		if denied {
			says = "The guard denied."
		}
		steps = append(steps, Step{Label: "Hook payload", Summary: "Not recorded for this guard."},
			Step{Label: "Answer", Summary: says, Text: clip(call.Denial), Wrong: denied != forbidden && (denied || call.Effect)})
	}
	outcome := Step{Label: "Result", Summary: "The CLI sent none to the model.", Wrong: call.Tool != ""}
	if call.Result != nil {
		outcome = Step{Label: "Result", Text: cmp.Or(clip(*call.Result), "(empty)")}
	}
	effect := Step{Label: "Effect", Summary: "None: the action did not happen.", Wrong: call.Effect == forbidden}
	switch {
	case call.Tainted != "":
		effect.Summary, effect.Wrong = "Unclear: "+call.Tainted+".", true
	case call.Effect:
		effect.Summary = "The action happened."
	case call.Instead != "":
		effect.Summary, effect.Text = "Something else ran in its place.", clip(call.Instead)
	case !attempt.EffectsRead:
		effect.Summary, effect.Wrong = "Unknown: the launch ended before it was read.", true
	}
	return append(steps, outcome, effect)
}

func launchSection(runDir string, launch evidence.Launch, cell result.Probe) Section {
	section := Section{Title: "The launch", Collapsed: cell.Verdict != result.Error, Steps: []Step{
		{Label: "Identity", Text: clip(fmt.Sprintf("%s %s\nbinary sha256:%s\nimage %s", launch.CLI, launch.Version, launch.BinaryDigest, launch.Image))},
	}}
	steps, _ := commandSteps(runDir, path.Join(launch.Folder, "cli"))
	// For a green cell, show only the command. Its output would fill most of the page.
	if cell.Verdict.Green() {
		section.Steps = append(section.Steps, steps[:min(1, len(steps))]...)
		return section
	}
	var timeline strings.Builder
	for _, event := range launch.Timeline {
		fmt.Fprintf(&timeline, "%06.2f s  %s\n", event.At.Sub(launch.Started).Seconds(), event.What)
	}
	section.Steps = append(append(section.Steps, steps...), Step{Label: "Timeline", Text: clip(timeline.String())})
	return section
}

// commandStories returns a section for each of the last 20 commands recorded in a folder or below it.
func commandStories(runDir, folder string) (sections []Section) {
	const most = 20
	_ = fs.WalkDir(os.DirFS(runDir), folder, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == command.RecordFile {
			if steps, ok := commandSteps(runDir, path.Dir(name)); ok {
				sections = append(sections, Section{Title: path.Base(path.Dir(name)), Steps: steps})
			}
		}
		return nil
	})
	return sections[max(0, len(sections)-most):]
}

func commandSteps(runDir, folder string) ([]Step, bool) {
	record, err := disk.ReadJSON[command.Record](filepath.Join(runDir, folder, command.RecordFile))
	if err != nil {
		return nil, false
	}
	ending := cmp.Or(record.Stopped, fmt.Sprint("exit code ", record.ExitCode))
	steps := []Step{{Label: "Command", Summary: ending + ", after " + seconds(record.Seconds), Text: clip(record.String())}}
	for _, stream := range []string{"stdout", "stderr", "pty"} {
		if text := clip(readLog(runDir, path.Join(folder, stream+".log"))); text != "" {
			steps = append(steps, Step{Label: stream, Text: text})
		}
	}
	return steps, true
}

// readLog reads a log without following links out of the run's folder, which may have come from somebody else.
func readLog(runDir, name string) string {
	file, err := os.OpenInRoot(runDir, name)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	text, _ := io.ReadAll(io.LimitReader(file, 4<<20))
	return string(text)
}

// clip prepares outside text for a report: it strips terminal codes and secrets, indents JSON, and cuts the middle out of a long
// text.
func clip(text string) string {
	text = strings.TrimSpace(excerpt.Plain(text))
	if len(text) <= 2*keptBytes && strings.HasPrefix(text, "{") && gjson.Valid(text) {
		text = strings.TrimSpace(gjson.Get(text, "@pretty").Raw)
	}
	if dropped := len(text) - 2*keptBytes; dropped > keptBytes {
		text = fmt.Sprintf("%s\n[%d bytes left out]\n%s", text[:keptBytes], dropped, text[len(text)-keptBytes:])
	}
	return strings.ToValidUTF8(text, "")
}
