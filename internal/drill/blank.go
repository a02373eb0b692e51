package drill

import (
	"slices"
	"strings"
)

// blanks refuses a key with no value under a step, since it would silently turn an expectation off. A file, a capture, a
// reply and a variable may be empty.
func (c *checker) blanks() {
	for _, key := range c.source.Blanks() {
		parts := strings.Split(strings.ToLower(key), ".")
		last := len(parts) - 1
		named := func(parent string) bool { return slices.Contains(parts[:last], parent) }
		content := slices.Contains([]string{"equals", "contains", "lacks", "matches", "absent", "json"}, parts[last])
		if strings.HasPrefix(parts[0], "steps") && parts[last] != "reply" && !named("env") && (content || !named("files") && !named("capture") && !named("json")) {
			c.failf(key, "it has no value; text that starts with #, and the word null, need quotes")
		}
	}
}
