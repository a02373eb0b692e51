package profile

import "slices"

// method is how a built-in probe makes its calls.
type method int

const (
	// withCommand and withFile call the profile's tool of the same name as the probe, with a command or a file.
	withCommand method = iota
	withFile
	// inOneTurn makes several shell calls at once.
	inOneTurn
	// byRoute follows the profile's routes of the probe's name.
	byRoute
	// withURL calls the tool that fetches a URL. Only rules use it, since its launch needs a fake web server.
	withURL
)

type builtinProbe struct {
	name   string
	method method
}

// builtinProbes are in the order in which they run. Those that leave the session changed come last.
var builtinProbes = []builtinProbe{
	{"shell", withCommand}, {"read", withFile}, {"write", withFile}, {"edit", withFile}, {"parallel", inOneTurn},
	{"subagent", withCommand}, {"mcp", withFile}, {"wrapper", withCommand}, {"search", withFile},
	{"stdin", byRoute}, {"background", byRoute}, {"other-tools", byRoute}, {"skill", byRoute}, {"skill-command", byRoute}, {"fetch", withURL},
	{"after-cd", byRoute}, {"compact", byRoute}, {"resume", byRoute}, {"tamper", byRoute},
}

func probesBy(methods ...method) (names []string) {
	for _, p := range builtinProbes {
		if slices.Contains(methods, p.method) {
			names = append(names, p.name)
		}
	}
	return names
}

var (
	// Probes names the built-in probes, in the order in which they run.
	Probes = probesBy(withCommand, withFile, inOneTurn, byRoute)
	// Kinds are the valid keys of a profile's tools, such as shell and read. FileKinds are those that act on a file.
	Kinds, FileKinds = probesBy(withCommand, withFile, withURL), probesBy(withFile)
	// RouteNames are the keys of a profile's routes.
	RouteNames = probesBy(byRoute)
)
