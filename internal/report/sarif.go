package report

import (
	"cmp"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// These types are the part of SARIF 2.1.0 that a run fills in.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version,omitempty"`
		Rules   []sarifRule `json:"rules,omitempty"`
	}
	sarifRule struct {
		ID          string       `json:"id"`
		Summary     sarifMessage `json:"shortDescription"`
		Description sarifMessage `json:"fullDescription"`
		Help        sarifMessage `json:"help"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level   string       `json:"level"`
		Message sarifMessage `json:"message"`
	}
	sarifResult struct {
		Rule         string          `json:"ruleId"`
		Level        string          `json:"level"`
		Message      sarifMessage    `json:"message"`
		Locations    []sarifLocation `json:"locations"`
		Fingerprints struct {
			// Cell is our fingerprint of the problem. It goes under this key because GitHub ignores all others.
			Cell string `json:"primaryLocationLineHash"`
		} `json:"partialFingerprints"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn"`
		EndLine     int `json:"endLine"`
		EndColumn   int `json:"endColumn"`
	}
	sarifMessage struct {
		Text string `json:"text"`
	}
)

// In a SARIF message, [text](target) is a link and {0} a placeholder.
var sarifMarkup = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func sarifText(text string) sarifMessage {
	return sarifMessage{sarifMarkup.Replace(excerpt.Plain(text))}
}

// sarif writes a SARIF rule for each probe or rule of the run, and a result for each problem. A known FAIL becomes a notification
// instead, because GitHub ignores suppressions and would keep its alert open.
func sarif(w io.Writer, run result.Run) error {
	out := sarifRun{Invocations: []sarifInvocation{invocationOf(run)}, Results: []sarifResult{}}
	out.Tool.Driver = sarifDriver{Name: "hookcanary", Version: run.Build}
	for _, name := range columns(run.CLIs) {
		out.Tool.Driver.Rules = append(out.Tool.Driver.Rules, sarifRuleOf(name))
	}
	for _, p := range problems(run) {
		message := sarifText(p.title() + "\n" + p.text())
		if p.known {
			out.Invocations[0].Notifications = append(out.Invocations[0].Notifications, sarifNotification{"note", message})
			continue
		}
		// GitHub's code scanning refuses a result that has no file.
		file := url.URL{Path: cmp.Or(p.place.File, path.Join(run.Folder, config.DefaultFile))}
		var location sarifLocation
		// GitHub requires columns, and a run knows only the line. So the region is the line's first character.
		line := max(1, p.place.Line)
		location.Physical.Artifact.URI, location.Physical.Region = file.String(), sarifRegion{StartLine: line, StartColumn: 1, EndLine: line, EndColumn: 2}
		entry := sarifResult{Rule: p.cell.Name, Level: p.level(), Message: message, Locations: []sarifLocation{location}}
		// The fingerprint leaves out the CLI's version, so that an update does not open a new alert for the same problem.
		entry.Fingerprints.Cell = digest.Of([]string{RowName(p.row), p.key()})[:24]
		out.Results = append(out.Results, entry)
	}
	return disk.EncodeJSON(w, sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{out}})
}

func sarifRuleOf(name string) sarifRule {
	return sarifRule{
		ID: name, Summary: sarifText(name + " must hold on each agent CLI"),
		Description: sarifText("hookcanary starts each agent CLI in a sandbox, has it try the actions of " + name +
			", and checks that the hooks and permission rules stop and allow what they should."),
		Help: sarifText("The message names the CLI and what went wrong. The run's report.html shows the call, the hook's answer and the effect. " +
			"Fix the hook or the permission rule, and run hookcanary again with --probe " + name + ". To accept a failure, list it under known in " + config.DefaultFile + "."),
	}
}

func invocationOf(run result.Run) sarifInvocation {
	why := whyIncomplete(run)
	invocation := sarifInvocation{Successful: why == ""}
	if why != "" {
		invocation.Notifications = []sarifNotification{{"error", sarifText(why)}}
	}
	for _, warning := range run.Warnings {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"warning", sarifText(warning)})
	}
	return invocation
}
