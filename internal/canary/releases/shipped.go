package releases

import (
	_ "embed"
	"encoding/json"
	"slices"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

//go:embed shipped.json
var shippedFile []byte

// Record is the form of shipped.json: what hookcanary's makers measured with the reference guard. tools/timeline writes it.
type Record struct {
	Date   string `json:"date"`
	Method string `json:"method"`
	// CLIs has each label's releases, oldest first.
	CLIs map[string][]result.Release `json:"clis"`
}

// Shipped returns the record that is built into this binary.
func Shipped() (record Record) {
	// A test decodes the same file.
	_ = json.Unmarshal(shippedFile, &record)
	return record
}

// Spans groups one CLI's releases.
func (r Record) Spans(label string) []result.Span { return spans(r.CLIs[label], nil) }

// shippedFor is the record's part on these versions, or nil if it has none of them.
func shippedFor(label string, versions []string) *result.Shipped {
	record := Shipped()
	known := slices.DeleteFunc(record.CLIs[label], func(r result.Release) bool { return !slices.Contains(versions, r.Version) })
	if len(known) == 0 {
		return nil
	}
	return &result.Shipped{Date: record.Date, Method: record.Method, Spans: spans(known, nil)}
}
