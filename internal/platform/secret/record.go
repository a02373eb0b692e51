package secret

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// identifiers are the keys, in hookcanary's own records, whose text is an ID, a path or a fixed word. The program
// reads these back, so masking one would lose a verdict: a proxy's password may well be "hookcanary" or "launch".
var identifiers = []string{
	"id", "run", "job", "project", "formerProject", "case", "nonce", "step", "probe", "name", "cli", "mode", "role", "group",
	"channel", "model", "verdict", "reason", "change", "used", "version", "image", "revision", "commit", "snapshot", "leftOut", "scope",
	"fingerprint", "setup", "binaryDigest", "installDigest", "sha256", "started", "finished", "at",
	"dir", "cwd", "folder", "evidence", "executable", "candidateBinary",
}

// userMaps are the keys under which users and vendors choose the keys, so that none of those counts as an identifier.
var userMaps = []string{"env", "files", "vars", "values", "logs"}

// records are the files of a run that hold hookcanary's own JSON.
var records = []string{"launch.json", "command.json", "facts.json", "row.json", "plan.json", "report.json"}

// Scrub returns a copy of v, which must survive JSON, with every known secret masked in its free text. Keys, numbers
// and identifiers stay as they are. If v does not survive, Scrub returns the zero value, so that nothing leaks.
func Scrub[T any](v T) T {
	data, err := json.Marshal(v)
	clean := redactRecord(string(data))
	if err == nil && clean == string(data) {
		return v
	}
	var scrubbed T
	_ = json.Unmarshal([]byte(clean), &scrubbed)
	return scrubbed
}

// RedactFile masks a file of a run: the free text of one of hookcanary's own records, and all of any other file.
func RedactFile(name, content string) string {
	if slices.Contains(records, path.Base(name)) && gjson.Valid(content) {
		return redactRecord(content)
	}
	return Redact(content)
}

// redactRecord masks the free text in a JSON document, and leaves all its other bytes as they are.
func redactRecord(document string) string {
	var out strings.Builder
	copied := 0
	var walk func(value gjson.Result, key string, foreign bool)
	walk = func(value gjson.Result, key string, foreign bool) {
		if value.Type == gjson.JSON {
			value.ForEach(func(at, item gjson.Result) bool {
				switch {
				case value.IsObject():
					walk(item, at.Str, foreign || slices.Contains(userMaps, key))
				case key == "adapterArgv" && at.Num == 0:
					walk(item, "candidateBinary", foreign)
				default:
					walk(item, key, foreign)
				}
				return true
			})
		}
		if clean := Redact(value.Str); clean != value.Str && (foreign || !slices.Contains(identifiers, key)) {
			quoted, _ := json.Marshal(clean)
			out.WriteString(document[copied:value.Index] + string(quoted))
			copied = value.Index + len(value.Raw)
		}
	}
	walk(gjson.Parse(document), "", false)
	return out.String() + document[copied:]
}
