package drill

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/platform/yamlfile"
)

const (
	maxSteps = 200
	maxPorts = 200
	maxName  = 80
	// Linux takes no argument longer than 128 KiB.
	maxScript = 100 << 10
	// The shell's parser recurses for each level of nesting.
	maxBrackets = 5000
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	capabilities = strings.Fields(`AUDIT_CONTROL AUDIT_READ AUDIT_WRITE BLOCK_SUSPEND BPF CHECKPOINT_RESTORE CHOWN DAC_OVERRIDE
		DAC_READ_SEARCH FOWNER FSETID IPC_LOCK IPC_OWNER KILL LEASE LINUX_IMMUTABLE MAC_ADMIN MAC_OVERRIDE MKNOD NET_ADMIN
		NET_BIND_SERVICE NET_BROADCAST NET_RAW PERFMON SETFCAP SETGID SETPCAP SETUID SYSLOG SYS_ADMIN SYS_BOOT SYS_CHROOT
		SYS_MODULE SYS_NICE SYS_PACCT SYS_PTRACE SYS_RAWIO SYS_RESOURCE SYS_TIME SYS_TTY_CONFIG WAKE_ALARM`)
)

// checker validates a drill's steps in the order in which they would run, lower-cases its keywords, and keeps the first
// mistake. A key is a path in the file, such as steps[2].run.
type checker struct {
	*File
	source yamlfile.Source
	err    error
	// known are the variables that are set by now, and running the services that run.
	known   Values
	running map[string]bool
}

func (c *checker) fail(err error) { c.err = cmp.Or(c.err, err) }

func (c *checker) failf(key, format string, args ...any) {
	c.fail(c.source.Errorf(key, format, args...))
}

func sorted[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

func (c *checker) file() {
	c.known, c.running = Values{VarSeed: "", VarAdapter: "", VarHome: "", VarPath: ""}, map[string]bool{}
	if len(c.Steps) == 0 || len(c.Steps) > maxSteps {
		c.failf("steps", "give between 1 and %d steps", maxSteps)
		return
	}
	if len(c.Ports) > maxPorts {
		c.failf("ports", "give at most %d ports", maxPorts)
		return
	}
	c.blanks()
	c.grants()
	for i, name := range c.Ports {
		c.declare(fmt.Sprintf("ports[%d]", i), name)
	}
	for _, name := range sorted(c.Options) {
		if c.declare("options."+name, name); len(c.Options[name]) == 0 {
			c.failf("options."+name, "give the values from which the seed picks")
		}
	}
	c.known = c.env("env", c.Env, c.known)
	for i := range c.Steps {
		c.step(fmt.Sprintf("steps[%d]", i), &c.Steps[i])
	}
	for _, name := range sorted(c.Services) {
		if _, used := c.running[name]; !used {
			c.failf("services."+name, "no step starts this service")
		}
	}
	c.nameSteps()
}

func (c *checker) grants() {
	for i, name := range c.Capabilities {
		if c.Capabilities[i] = strings.TrimPrefix(strings.ToUpper(name), "CAP_"); !slices.Contains(capabilities, c.Capabilities[i]) {
			c.fail(usage.Unknown(c.source.Place(fmt.Sprintf("capabilities[%d]", i)), "capability", name, capabilities))
		}
	}
	for i, device := range c.Devices {
		if !strings.HasPrefix(path.Clean(device), "/dev/") {
			c.failf(fmt.Sprintf("devices[%d]", i), "give a path under /dev, such as /dev/fuse")
		}
	}
}

func (c *checker) nameSteps() {
	taken := map[string]bool{}
	for i := range c.Steps {
		s := &c.Steps[i]
		stem := cmp.Or(strings.Join(strings.Fields(s.Name), " "), s.describe())
		if len([]rune(stem)) > maxName {
			c.failf(fmt.Sprintf("steps[%d].name", i), "longer than the limit of %d characters", maxName)
		}
		s.Name = stem
		for n := 2; taken[s.Name]; n++ {
			s.Name = fmt.Sprintf("%s (%d)", stem, n)
		}
		taken[s.Name] = true
	}
}

func (c *checker) name(key, name string) {
	if !variableName.MatchString(name) {
		c.failf(key, "%q cannot name a variable; use letters, digits and _, and start with a letter", name)
	}
}

func (c *checker) declare(key, name string) {
	if _, taken := c.known[name]; taken {
		c.failf(key, "there is already a variable %s", name)
	}
	c.name(key, name)
	c.known[name] = ""
}

// env checks an env section, and returns the variables that are defined once it is applied.
func (c *checker) env(key string, env map[string]string, known Values) Values {
	for _, name := range sorted(env) {
		if _, option := c.Options[name]; key == "env" && (option || slices.Contains(c.Ports, name)) {
			c.failf(key+"."+name, "there is already a port or an option %s", name)
		}
		c.name(key+"."+name, name)
		c.whole(key+"."+name, known, env[name])
	}
	return known.With(env)
}

func (c *checker) texts(key string, known Values, texts ...string) {
	for _, text := range texts {
		replace(text, func(name string) string {
			if _, ok := known[name]; !ok {
				c.failf(key, "no variable %q is set by now; choose from %s, or write $${ for a plain ${", name, strings.Join(sorted(known), ", "))
			}
			return ""
		})
	}
}

// whole checks like texts, and also refuses $NAME without braces, which would not be expanded.
func (c *checker) whole(key string, known Values, texts ...string) {
	c.texts(key, known, texts...)
	for _, text := range texts {
		if name := bareVariable.FindStringSubmatch(text); name != nil {
			if _, ok := known[name[1]]; ok {
				c.failf(key, "no shell reads this, so write ${%s}", name[1])
			}
		}
	}
}

var bareVariable = regexp.MustCompile(`\$(\w+)`)

func (c *checker) script(key, text string) {
	switch {
	case len(text) > maxScript || strings.Count(text, "(")+strings.Count(text, "{") > maxBrackets:
		c.failf(key, "past the limit of %d KiB or %d brackets; put the script in the workspace", maxScript>>10, maxBrackets)
	case text != "":
		if parsed, err := syntax.NewParser().Parse(strings.NewReader(text), ""); err != nil {
			c.failf(key, "in the script, at %w", err)
		} else if len(parsed.Stmts) == 0 {
			c.failf(key, "the script has no command")
		} else if i := slices.IndexFunc(parsed.Stmts, func(s *syntax.Stmt) bool { return s.Negated }); i >= 0 && i < len(parsed.Stmts)-1 {
			c.failf(key, "bash goes on after a command with ! whatever it does, so line %d of the script checks nothing; add || exit 1", parsed.Stmts[i].Pos().Line())
		}
	}
}

// choice lower-cases a keyword and checks it against the choices. An empty one becomes the fallback.
func (c *checker) choice(key string, word *string, fallback string, choices ...string) {
	typed := *word
	if *word = cmp.Or(strings.ToLower(strings.TrimSpace(typed)), fallback); !slices.Contains(choices, *word) {
		c.fail(usage.Unknown(c.source.Place(key), "mode", typed, choices))
		*word = fallback
	}
}

func (c *checker) one(key string, keys map[string]bool) {
	if len(given(keys)) != 1 {
		c.failf(key, "give exactly one of: %s", strings.Join(sorted(keys), ", "))
	}
}

// only refuses the keys that would have no effect on this kind of step.
func (c *checker) only(key, kind string, command Command, allowed ...string) {
	for _, name := range given(map[string]bool{
		"env": command.Env != nil, "dir": command.Dir != "", "root": command.Root, "stdin": command.Stdin != "", "pty": command.PTY,
		"answers": command.Answers != nil, "capture": command.Capture != nil, "within": command.Within != 0,
		"expect": command.Expect.onCommand() || command.Expect.Files != nil,
	}) {
		if !slices.Contains(allowed, name) {
			c.failf(key+"."+name, "%s takes no %s", kind, name)
		}
	}
}

func (c *checker) step(key string, s *Step) {
	switch kinds := s.kinds(); {
	case len(kinds) > 1:
		c.failf(key+"."+kinds[1], "a step does one thing, and this has %s; start each step with a dash", strings.Join(kinds, " and "))
	case len(kinds) == 0 && len(s.Expect.Files) == 0:
		c.failf(key, "give one of: install, run, exec, start, stop, kill, restart, agent")
	case s.Install != nil:
		c.install(key, s)
	case s.Agent != nil:
		c.only(key, "an agent step", s.Command, "env")
		c.agent(key+".agent", s.Agent, c.env(key+".env", s.Env, c.known))
	case len(s.Services()) > 0:
		c.only(key, "a "+kinds[0]+" step", s.Command)
		c.services(key+"."+kinds[0], kinds[0], s.Services())
	default:
		c.command(key, s.Command, c.known)
	}
}

func (c *checker) services(key, verb string, names []string) {
	for i, name := range names {
		j := slices.IndexFunc(sorted(c.Services), func(declared string) bool { return strings.EqualFold(declared, name) })
		if j < 0 {
			c.failf(key, "there is no service %q; services has: %s", name, cmp.Or(strings.Join(sorted(c.Services), ", "), "none"))
			return
		}
		name = sorted(c.Services)[j]
		starts := verb == "start" || verb == "restart"
		switch running, seen := c.running[name]; {
		case slices.ContainsFunc(names[:i], func(other string) bool { return strings.EqualFold(other, name) }):
			c.failf(key, "%s is named twice", name)
		case verb == "start" && running && !c.Services[name].MayExit:
			c.failf(key, "%s is already running; use restart", name)
		case !starts && !running:
			c.failf(key, "%s is not running by now", name)
		case !seen:
			c.service("services."+name, name)
		}
		c.running[name] = starts
	}
}

func (c *checker) service(key, name string) {
	s := c.Services[name]
	if !profile.ValidName.MatchString(strings.ToLower(name)) {
		c.failf(key, "give a name of letters, digits, - and _")
	}
	c.one(key, map[string]bool{"run": s.Run != "", "exec": len(s.Exec) > 0})
	known := c.program(key, s.Program, c.known.With(Values{VarService: "", VarData: ""}))
	c.one(key+".ready", map[string]bool{"tcp": s.Ready.TCP != "", "http": s.Ready.HTTP != "", "run": s.Ready.Run != ""})
	c.whole(key+".ready.tcp", known, s.Ready.TCP)
	c.whole(key+".ready.http", known, s.Ready.HTTP)
	c.script(key+".ready.run", s.Ready.Run)
	if tcp := s.Ready.TCP; tcp != "" && !tcpAddress.MatchString(tcp) {
		c.failf(key+".ready.tcp", "give a port or host:port, as in ${PORT}")
	}
	c.address(key+".ready.http", s.Ready.HTTP, "http", "https")
}

var tcpAddress = regexp.MustCompile(`^(\S+:)?(\d+|\$\{\w+\})$`)

func (c *checker) address(key, text string, schemes ...string) {
	scheme, _, _ := strings.Cut(strings.ToLower(text), "://")
	if text != "" && !strings.HasPrefix(text, "${") && !slices.Contains(schemes, scheme) {
		c.failf(key, "give an address that starts with %s://", strings.Join(schemes, ":// or "))
	}
}
