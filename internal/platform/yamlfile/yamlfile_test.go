package yamlfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

type sample struct {
	CLIs  []string `json:"clis"`
	Guard struct {
		Ref     string   `json:"ref"`
		Command string   `json:"command"`
		Record  bool     `json:"record"`
		Timeout Duration `json:"timeout"`
	} `json:"guard"`
}

func load(t *testing.T, text string) (file sample, err error) {
	path := filepath.Join(t.TempDir(), "f.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	_, err = Load(path, &file)
	return file, err
}

func TestFilesAsPeopleSaveAndTypeThem(t *testing.T) {
	const clean = "clis: [claude]\nguard:\n  ref: 1.10\n  record: true\n  timeout: 90s\n  command: |\n    one\n    \ttwo\n"
	want := sample{CLIs: []string{"claude"}}
	want.Guard.Ref, want.Guard.Record, want.Guard.Timeout, want.Guard.Command = "1.10", true, Duration(90*time.Second), "one\n\ttwo\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"clean": clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean, "UTF-16": wide,
		"markers and blank lines": "\n---\n# note\n\n" + clean + "...\n",
		"letter case":             strings.NewReplacer("clis", "CLIs", "guard", "Guard", "true", "Yes", "90s", "1M 30S").Replace(clean),
		"quotes":                  strings.NewReplacer("1.10", `"1.10"`, "true", `'true'`, "clis", `"clis"`).Replace(clean),
		"one for a list":          strings.Replace(clean, "[claude]", "claude", 1),
	} {
		got, err := load(t, text)
		assert.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestMistakesNameTheirLineAndCause(t *testing.T) {
	const unseen = "line 2 has a tab or a non-breaking space"
	for text, want := range map[string]string{
		"guard:\n  rfe: x\n":                   `f.yaml:2: unknown key "rfe"; choose from: ref, command`,
		"guard:\n  ref: x\n  Ref: y\n":         "f.yaml:3: ref is set twice",
		"guard:\n  timeout: 90\n":              "write it with a unit",
		"guard:\n  command: [ -e x ]\n":        "needs quotes",
		"guard:\n  command: echo a: b\n":       `put text that holds ": " in quotes`,
		"clis: a\n---\nclis: b\n":              "f.yaml:3: a second YAML document",
		"guard:\n\tref: x\n":                   unseen,
		"guard:\n\u00a0\u00a0ref: x\n":         unseen,
		"guard:\n  ref:\u00a0x\n  record: y\n": unseen,
		"clis: " + strings.Repeat("[", 1e4):    "nested deeper than the limit",
		strings.Repeat("#\n", 3<<20):           "larger than the limit of 4 MiB",
	} {
		_, err := load(t, text)
		assert.ErrorContains(t, err, want)
		assert.True(t, usage.Is(err), want)
	}
}
