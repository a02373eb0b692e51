package drill

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

// The variables that hookcanary sets. The last two are for a service alone.
const (
	VarSeed    = "CANARY_SEED"
	VarAdapter = "CANARY_ADAPTER"
	VarHome    = "HOME"
	VarPath    = "PATH"
	VarService = "CANARY_SERVICE"
	VarData    = "CANARY_DATA"
)

// Ports lie below the model's, and below those that the kernel hands out.
const firstPort, portCount = 10000, 10000

// Values are variables by name. A script finds them in its environment, so no value ever becomes code.
// Any other text names them as ${NAME}, and writes $${ for a plain ${.
type Values map[string]string

var reference = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}`)

func replace(text string, value func(name string) string) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		if found == "$${" {
			return "${"
		}
		return value(found[2 : len(found)-1])
	})
}

// Expand fills in the variables that text names.
func (v Values) Expand(text string) string {
	return replace(text, func(name string) string { return v[name] })
}

// ExpandAll expands each text.
func (v Values) ExpandAll(texts []string) (expanded []string) {
	for _, text := range texts {
		expanded = append(expanded, v.Expand(text))
	}
	return expanded
}

// Pattern compiles a regular expression in which each variable matches its value literally.
func (v Values) Pattern(text string) (*regexp.Regexp, error) {
	text = replace(text, func(name string) string { return "(?:" + regexp.QuoteMeta(v[name]) + ")" })
	if _, err := regexp.Compile(text); err != nil {
		return nil, err
	}
	return regexp.Compile("(?m)" + text)
}

// With returns these values with env added. An entry of env can refer to the values, but not to another entry.
func (v Values) With(env map[string]string) Values {
	all := Values{}
	maps.Copy(all, v)
	for name, text := range env {
		all[name] = v.Expand(text)
	}
	return all
}

// vary derives the ports and options from a seed. Each depends only on the seed and its own name, so a seed still replays a
// failure after another is added. Ports also depend on the matrix's image and adapter, since cases can share the host's
// network.
func (f File) vary(seed int64, place string) result.Variation {
	pick := func(name string, n int) int {
		sum := sha256.Sum256(fmt.Append(nil, seed, " ", name))
		return int(binary.BigEndian.Uint64(sum[:]) % uint64(n))
	}
	v := result.Variation{Seed: seed, Ports: map[string]string{}, Options: map[string]string{}}
	var taken []int
	for _, name := range f.Ports {
		offset := pick(place+" "+name, portCount)
		for slices.Contains(taken, offset) {
			offset = (offset + 1) % portCount
		}
		taken, v.Ports[name] = append(taken, offset), strconv.Itoa(firstPort+offset)
	}
	for name, values := range f.Options {
		if v.Options[name] = values[0]; seed != 0 {
			v.Options[name] = values[pick(name, len(values))]
		}
	}
	return v
}
