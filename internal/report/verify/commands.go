package verify

import (
	"encoding/json"
	"io/fs"
	"os"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/agent/command"
)

// rawRecord is a command's record with its argument lists left as raw JSON. Decoding them into []string would hide a null, whether
// it stands for an argument or for the whole list.
type rawRecord struct {
	Executable      string          `json:"executable"`
	CandidateBinary string          `json:"candidateBinary"`
	Argv            json.RawMessage `json:"argv"`
	AdapterArgs     json.RawMessage `json:"adapterArgs"`
	AdapterArgv     json.RawMessage `json:"adapterArgv"`
}

func (c *Checker) commands(forbidden []*regexp.Regexp) {
	// A folder that cannot be read has already been reported by digests.
	_ = fs.WalkDir(os.DirFS(c.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == command.RecordFile {
			c.Commands++
			if record, ok := Read[rawRecord](c, name); ok {
				c.command(name, record, forbidden)
			}
		}
		return nil
	})
}

func (c *Checker) command(name string, r rawRecord, forbidden []*regexp.Regexp) {
	vector := func(field string, raw json.RawMessage) (items []string, ok bool) {
		parsed := gjson.ParseBytes(raw)
		ok = parsed.IsArray()
		for _, item := range parsed.Array() {
			items, ok = append(items, item.Str), ok && item.Type == gjson.String
		}
		if !ok {
			c.Fault(name, "%s is not an array of strings", field)
		}
		return items, ok
	}
	if r.Executable == "" || r.CandidateBinary == "" {
		c.Fault(name, "executable or candidateBinary is missing")
	}
	argv, readable := vector("argv", r.Argv)
	for _, pattern := range forbidden {
		if i := slices.IndexFunc(argv, pattern.MatchString); i >= 0 {
			c.Fault(name, "the forbidden pattern %s matches the argument %q", pattern, argv[i])
		}
	}
	if r.AdapterArgv == nil && r.AdapterArgs == nil {
		if r.Executable != r.CandidateBinary {
			c.Fault(name, "executable is %q and candidateBinary is %q, but there is no adapterArgv", r.Executable, r.CandidateBinary)
		}
		return
	}
	vector("adapterArgs", r.AdapterArgs)
	want := append([]string{r.CandidateBinary}, argv...)
	if got, ok := vector("adapterArgv", r.AdapterArgv); ok && readable && !slices.Equal(got, want) {
		c.Fault(name, "adapterArgv is not equal to [candidateBinary, ...argv]: it is %q, and should be %q", got, want)
	}
}

// CheckAdapter checks that the command recorded in the named file was started through the plan's adapter, such as strace, or
// directly if the plan has none.
func (c *Checker) CheckAdapter(name string, adapter []string) {
	record, ok := Read[command.Record](c, name)
	if want := command.Resolve(adapter, record.CandidateBinary, record.Argv); ok && (record.Executable != want.Executable || !slices.Equal(record.AdapterArgs, want.AdapterArgs)) {
		c.Fault(name, "executable and adapterArgs are not the plan's adapter, %q", adapter)
	}
}
