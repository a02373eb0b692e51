package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// The labels of a safeguard that its owner should look at, in the order in which they are shown.
const (
	labelDead     = "DEAD"
	labelWeak     = "WEAK"
	labelUnproven = "UNPROVEN"
)

var labels = []string{labelDead, labelWeak, labelUnproven, ""}

// entry is a safeguard with the label and the lines that reports print for it.
type entry struct {
	result.Safeguard
	// Label is empty if there is nothing to change.
	Label string
	// Lines say what is wrong, and what to change.
	Lines []string
}

// entries lists a row's safeguards, those with a Label first.
func entries(row result.CLI) (all []entry) {
	for _, s := range row.Safeguards {
		e := entry{Safeguard: s, Lines: slices.Concat([]string{s.Detail}, weakLines(s, false))}
		switch {
		case s.Status == result.Dead:
			e.Label = labelDead
		case len(e.Lines) > 1:
			e.Label = labelWeak
		case s.Status == result.Unproven:
			e.Label = labelUnproven
		}
		if n := len(s.Unreached); n > 0 {
			e.Lines = append(e.Lines, "no action reached its way to deny at "+shortList(s.Unreached, 3))
		}
		if p := s.Patch; p != nil {
			e.Lines = append(e.Lines, patchLines(*p)...)
		}
		e.Lines = oneLineEach(e.Lines)
		all = append(all, e)
	}
	slices.SortStableFunc(all, byLabel)
	return all
}

func byLabel(a, b entry) int { return slices.Index(labels, a.Label) - slices.Index(labels, b.Label) }

func patchLines(p result.Patch) []string {
	effect := "works"
	if p.OnlyStarts {
		effect = "makes the hook run"
	}
	return []string{fmt.Sprintf("this change at %s was tried, and %s:", p.Place, effect), "- " + p.Old, "+ " + p.New}
}

func oneLineEach(texts []string) (lines []string) {
	for _, text := range texts {
		lines = append(lines, strings.ReplaceAll(excerpt.Plain(text), "\n", " "))
	}
	return lines
}

// weakLines returns one line for each cause of a safeguard's weak spots. With general set it takes the weak spots that every
// repository has on this CLI, and otherwise those of this repository alone.
func weakLines(s result.Safeguard, general bool) (lines []string) {
	var causes []string
	texts := map[string][]string{}
	for _, spot := range s.WeakSpots {
		if spot.General != general {
			continue
		}
		if texts[spot.Why] == nil {
			causes = append(causes, spot.Why)
		}
		texts[spot.Why] = append(texts[spot.Why], spot.Text)
	}
	for _, why := range causes {
		lines = append(lines, shortList(texts[why], 3)+": "+why)
	}
	return lines
}

// generalLines lists, without duplicates, the weak spots that every repository has on the row's CLI.
func generalLines(row result.CLI) []string {
	var all result.Safeguard
	for _, s := range row.Safeguards {
		for _, spot := range s.WeakSpots {
			if !slices.ContainsFunc(all.WeakSpots, func(other result.WeakSpot) bool { return other.Text == spot.Text }) {
				all.WeakSpots = append(all.WeakSpots, spot)
			}
		}
	}
	return weakLines(all, true)
}

// shortList joins the texts, and abbreviates a long list, as in "a, b, and 5 more".
func shortList(texts []string, most int) string {
	if len(texts) > most+1 {
		return fmt.Sprintf("%s, and %d more", strings.Join(texts[:most], ", "), len(texts)-most)
	}
	return strings.Join(texts, ", ")
}

func hasDiscovery(row result.CLI) bool { return row.Cell(probe.Safeguards).Discovered != nil }

// tally is the heading of a row's safeguards. It gives the CLI, the situation, and counts such as "7 of 9 safeguards proven, 2
// dead".
func tally(row result.CLI) string {
	counts := map[result.Status]int{}
	for _, s := range row.Safeguards {
		counts[s.Status]++
	}
	text := fmt.Sprintf("%s, %s: %d of %d safeguards proven", Versioned(row), row.Situation, counts[result.Proven], len(row.Safeguards))
	for _, status := range []result.Status{result.Dead, result.Unproven, result.Masked, result.Passive} {
		if counts[status] > 0 {
			text += fmt.Sprintf(", %d %s", counts[status], status)
		}
	}
	return excerpt.Plain(text)
}

// safeguardsText renders a row's discovered safeguards for a terminal. Those with nothing to fix are only counted.
func safeguardsText(run result.Run, row result.CLI, colour bool) string {
	const indent = "\n      "
	parts := []string{tally(row)}
	for _, e := range entriesByCause(row) {
		if label := e.Label; label != "" {
			if colour {
				label = "\x1b[" + colours[map[bool]result.Verdict{true: result.Fail, false: result.Inconclusive}[label == labelDead]] + "m" + label + "\x1b[0m"
			}
			parts = append(parts, fmt.Sprintf("%s  %s  %s%s%s", label, excerpt.Line(e.Place), excerpt.Plain(e.Name), indent, strings.Join(e.Lines, indent)))
		}
	}
	if lines := generalLines(row); len(lines) > 0 {
		parts = append(parts, "In every repository on "+row.Name+":"+indent+excerpt.Plain(strings.Join(lines, indent)))
	}
	return strings.Join(append(parts, safeguardRemarks(run, row)...), "\n\n")
}

// entriesByCause is like entries, without repetition. Safeguards with the same findings share an entry, and a weak spot that three
// or more safeguards have is moved to an entry of its own.
func entriesByCause(row result.CLI) []entry {
	const many = 3
	var shared []entry
	row.Safeguards = slices.Clone(row.Safeguards)
	for i := range row.Safeguards {
		for _, spot := range row.Safeguards[i].WeakSpots {
			same := func(other result.WeakSpot) bool { return other.Why == spot.Why && !other.General }
			if having := slices.DeleteFunc(slices.Clone(row.Safeguards), func(s result.Safeguard) bool { return !slices.ContainsFunc(s.WeakSpots, same) }); len(having) >= many {
				shared = append(shared, extractShared(row.Safeguards, same))
			}
		}
	}
	all := append(mergeIdentical(foldDeadRules(entries(row))), shared...)
	slices.SortStableFunc(all, byLabel)
	return all
}

// extractShared removes the weak spots that match same from the safeguards, with their patches, and returns them as one entry.
func extractShared(safeguards []result.Safeguard, same func(result.WeakSpot) bool) entry {
	var names []string
	var patches []*result.Patch
	var all result.Safeguard
	for i, s := range safeguards {
		at := slices.IndexFunc(s.WeakSpots, same)
		if at < 0 {
			continue
		}
		if names = append(names, s.Name); !slices.ContainsFunc(all.WeakSpots, func(other result.WeakSpot) bool { return other.Text == s.WeakSpots[at].Text }) {
			all.WeakSpots = append(all.WeakSpots, s.WeakSpots[at])
		}
		if s.Patch != nil && s.WeakSpots[at].Mended {
			patches, safeguards[i].Patch = append(patches, s.Patch), nil
		}
		safeguards[i].WeakSpots = slices.DeleteFunc(slices.Clone(s.WeakSpots), same)
	}
	all.Place, all.Name = fmt.Sprint(len(names), " safeguards"), shortList(slices.Compact(names), 2)
	lines := weakLines(all, false)
	if len(patches) > 0 {
		lines = append(lines, patchLines(*patches[0])...)
	}
	if len(patches) > 1 {
		lines = append(lines, fmt.Sprintf("and so do %d more like it", len(patches)-1))
	}
	return entry{Safeguard: all, Label: labelWeak, Lines: oneLineEach(lines)}
}

// foldDeadRules shows only the first of the permission rules that are dead for one cause and have one remedy, and names the others
// below it. The cause is the first clause of a rule's sentence.
func foldDeadRules(all []entry) (kept []entry) {
	first, others := map[string]int{}, map[int][]string{}
	for _, e := range all {
		cause, _, _ := strings.Cut(e.Detail, ",")
		key := fmt.Sprint(cause, e.Covered, e.Patch != nil)
		if i, seen := first[key]; seen && e.Kind == result.ByPermission && e.Status == result.Dead {
			others[i] = append(others[i], e.Name)
			continue
		}
		first[key], kept = len(kept), append(kept, e)
	}
	for i, names := range others {
		kept[i].Lines = append(kept[i].Lines, oneLineEach([]string{"the same goes for " + shortList(names, 5)})...)
	}
	return kept
}

// mergeIdentical merges entries that have the same label and lines, such as twenty rules for a tool that could not be tried.
func mergeIdentical(all []entry) (kept []entry) {
	var names [][]string
	for _, e := range all {
		i := slices.IndexFunc(kept, func(other entry) bool { return other.Label == e.Label && slices.Equal(other.Lines, e.Lines) })
		if i < 0 {
			kept, names = append(kept, e), append(names, []string{e.Name})
			continue
		}
		// One script can be registered several times.
		if slices.Contains(names[i], e.Name) {
			e.Name = "also at " + e.Place
		}
		names[i] = append(names[i], e.Name)
		kept[i].Name = shortList(names[i], 3)
	}
	return kept
}

// safeguardRemarks returns the notes below a row's safeguards: what discovery left out, which safeguards no rule covers, what
// another CLI stops and this one does not, and the survey's summary.
func safeguardRemarks(run result.Run, row result.CLI) (lines []string) {
	left := row.Cell(probe.Safeguards).Discovered.LeftOut
	for _, text := range left[:min(2, len(left))] {
		lines = append(lines, "Left out: "+text+".")
	}
	if len(left) > 2 {
		lines[1] += fmt.Sprintf(" The JSON report lists %d more such cuts.", len(left)-2)
	}
	var unruled []string
	for _, s := range row.Safeguards {
		if s.Status == result.Proven && len(s.Rules) == 0 && slices.ContainsFunc(row.Probes, isRule) && run.Baseline == "" {
			unruled = append(unruled, s.Name+" ("+s.Place+")")
		}
	}
	if len(unruled) > 0 {
		lines = append(lines, "Your rules leave out "+shortList(unruled, 20)+". `hookcanary check --save` adds rules for them.")
	}
	for _, other := range run.CLIs {
		if texts := onlyStoppedBy(other, row); len(texts) > 0 {
			lines = append(lines, fmt.Sprintf("%s lets through what %s stops: %s.", row.Label(), other.Label(), shortList(texts, 4)))
		}
	}
	lines = append(lines, surveySummary(row)...)
	for i, line := range lines {
		lines[i] = excerpt.Plain(line)
	}
	return lines
}

// onlyStoppedBy lists the actions that a safeguard stopped in one row, and that ran in another.
func onlyStoppedBy(strict, lax result.CLI) (texts []string) {
	ran := map[string]bool{}
	for _, cell := range lax.Probes {
		for _, try := range cell.Tries {
			ran[try.ID] = try.Outcome == result.OutcomeRan && try.Reason != result.UntestedSafeguard
		}
	}
	for _, cell := range strict.Probes {
		for _, try := range cell.Tries {
			text := "`" + excerpt.Line(try.Action) + "`"
			stopped := try.Verdict.Green() && try.StoppedBy != "" && try.StoppedBy != result.ByCLI && try.StoppedBy != result.ByPrompt && try.Reason != result.TwinBlocked
			if stopped && try.When == (result.Situation{}) && try.Action != "" && ran[try.ID] && !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

// untestedLines names the safeguards that could not be loaded or run. It returns nil if discovery ran, since its list shows them.
func untestedLines(row result.CLI) (lines []string) {
	if hasDiscovery(row) {
		return nil
	}
	var reasons []string
	names := map[string][]string{}
	for _, each := range row.NotLoaded {
		if names[each.Why] = append(names[each.Why], each.String()); len(names[each.Why]) == 1 {
			reasons = append(reasons, each.Why)
		}
	}
	for _, why := range reasons {
		lines = append(lines, fmt.Sprintf("UNTESTED %s: %s: %s.", row.Label(), shortList(names[why], 5), why))
	}
	return lines
}

// situationOf describes the run's default situation (prompts, branch, folder), in which tries are made unless their rule has
// `when`.
func situationOf(run result.Run) string {
	var all, each []string
	for _, row := range run.CLIs {
		if row.Situation != "" && !slices.Contains(all, row.Situation) {
			all, each = append(all, row.Situation), append(each, row.Situation+" ("+row.Label()+")")
		}
	}
	if len(all) > 1 {
		all = each
	}
	return excerpt.Plain(strings.Join(all, "; "))
}

// explainedBySafeguards reports whether a cell fails because of a dead safeguard. The list of safeguards shows that, so reports
// need not repeat it.
func explainedBySafeguards(row result.CLI, cell result.Probe) bool {
	ofHooks := cell.Name == probe.Hooks && cell.Verdict == result.Fail && row.Cell(probe.Safeguards).Reason == result.DeadSafeguard
	return cell.Known == "" && (cell.Reason == result.DeadSafeguard || ofHooks)
}
