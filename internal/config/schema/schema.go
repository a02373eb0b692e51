// Package schema holds the JSON Schemas of the files that people write. Its test makes them from the Go types:
// after changing one of those, run `go test ./internal/config/schema -run Follow -update`.
package schema

import (
	"embed"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

//go:embed *.json
var files embed.FS

// Kinds are the files that have a schema.
var Kinds = []string{"config", "drill", "profile"}

// Of returns the schema of one kind of file.
func Of(kind string) ([]byte, error) {
	text, err := files.ReadFile(strings.ToLower(kind) + ".json")
	if err != nil {
		return nil, usage.Unknown("schema", "kind of file", kind, Kinds)
	}
	return text, nil
}
