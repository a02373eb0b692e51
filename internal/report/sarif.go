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
		Description sarifMessage `json:"shortDescription"`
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
			Cell string `json:"cell/v1"`
		} `json:"partialFingerprints"`
		Suppressions []sarifSuppression `json:"suppressions,omitempty"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				Line int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifSuppression struct {
		Kind          string `json:"kind"`
		Justification string `json:"justification"`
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

// sarif has a rule for each probe or rule of the run, and a result for each cell that is not green.
func sarif(w io.Writer, run result.Run) error {
	out := sarifRun{Invocations: []sarifInvocation{invocationOf(run)}, Results: []sarifResult{}}
	out.Tool.Driver = sarifDriver{Name: "hookcanary", Version: run.Build}
	for _, name := range columns(run.CLIs) {
		out.Tool.Driver.Rules = append(out.Tool.Driver.Rules, sarifRule{name, sarifText(name + " must hold on each agent CLI")})
	}
	for _, p := range problems(run) {
		// GitHub's code scanning refuses a result that has no file.
		file := url.URL{Path: cmp.Or(p.place.File, path.Join(run.Folder, config.DefaultFile))}
		var location sarifLocation
		location.Physical.Artifact.URI, location.Physical.Region.Line = file.String(), max(1, p.place.Line)
		entry := sarifResult{Rule: p.cell.Name, Level: p.level(), Message: sarifText(p.title() + "\n" + p.text()), Locations: []sarifLocation{location}}
		// Without the version, so that a problem stays the same one when the CLI is updated.
		entry.Fingerprints.Cell = digest.Of([]string{RowName(p.row), p.cell.Name})[:24]
		if p.known {
			entry.Suppressions = []sarifSuppression{{Kind: "external", Justification: excerpt.Line(p.cell.Known)}}
		}
		out.Results = append(out.Results, entry)
	}
	return disk.EncodeJSON(w, sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{out}})
}

func invocationOf(run result.Run) sarifInvocation {
	why := unfinished(run)
	invocation := sarifInvocation{Successful: why == ""}
	if why != "" {
		invocation.Notifications = []sarifNotification{{"error", sarifText(why)}}
	}
	for _, warning := range run.Warnings {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"warning", sarifText(warning)})
	}
	return invocation
}
