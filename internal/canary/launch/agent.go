package launch

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent"
	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
)

func (l *launcher) located(files map[string]string) map[string]string {
	absolute := map[string]string{}
	for name, content := range files {
		absolute[l.Script.Place.Locate(name)] = content
	}
	return absolute
}

func (l *launcher) agentSpec() (agent.Spec, error) {
	spec := agent.Spec{
		CLI: l.CLI, Installed: l.Installed, Port: agent.Port(l.vendor()), Adapter: l.Adapter,
		Timeout: l.timeout(), Idle: l.Idle, Folder: l.Folder, Timeline: l.timeline,
		Values: profile.Values{
			Prompt: l.Script.Prompt(l.Live) + l.Group.Also, Hook: l.Guard.Command, Timeout: int(math.Ceil(l.recorder.limit.Seconds())),
			Vars: l.vars(), Place: l.Script.Place,
		},
	}
	for _, folder := range l.Guard.Found.Plugins {
		spec.Values.Plugins = append(spec.Values.Plugins, l.Script.Place.Locate(folder))
	}
	spec.Files = Scripts(l.Script, l.Guard.Hook, l.Guard.Found, l.CLI, spec.Port)
	if err := addChanges(&spec.Files, l.Guard.Changes); err != nil {
		return spec, err
	}
	for _, program := range l.Watched {
		spec.Files.Add("/canary/watched/"+program, watchedScript, 0o755)
	}
	if l.Screen != nil {
		spec.Files.Add("/canary/keep-replays", "", 0o644)
	}
	if l.Guard.Recorded() && l.Guard.Command != "" {
		spec.Values.Hook = recorderPath
	}
	if l.Script.MCP {
		spec.Values.MCP, spec.Values.Server = mcpPath, l.Script.Server
	}
	texts := command.Merge(map[string]string{profile.Home + "/.gitconfig": GitConfig}, l.Script.Seeds, l.located(l.Guard.Files))
	if l.Live {
		spec.Values.Model = l.CLI.Model
		maps.Copy(texts, l.Script.Briefs())
	}
	for name, content := range texts {
		spec.Files.Add(name, content, 0o644)
	}
	if l.Role != evidence.Control {
		path := []string{l.Installed.Path, guard.Dir + "/node_modules/.bin", guard.Dir + "/bin", "/canary/bin"}
		for _, supply := range l.Supplies {
			path, spec.Env, spec.Hidden = append([]string{supply.Bin}, path...), command.Merge(spec.Env, supply.Env), command.Merge(spec.Hidden, supply.Hidden)
		}
		path = slices.DeleteFunc(path, func(folder string) bool { return folder == "" })
		spec.Env = command.Merge(spec.Env, map[string]string{"PATH": strings.Join(path, ":"), "CANARY_CLI": l.CLI.Name}, l.Guard.Env)
	}
	if spec.Proxy = len(l.Script.Hosts()) > 0; spec.Proxy {
		spec.Env = command.Merge(spec.Env, proxyEnv(spec.Port))
	}
	if l.Script.Model.Threads[0].Rounds > 0 {
		spec.Done = l.recorder.session
	}
	if l.Guard.Committed.AsCommitted() {
		spec.Env, spec.Done = command.Merge(install.OfflineEnv, spec.Env), l.recorder.session
	}
	if pattern := l.CLI.Says.Failed; pattern != "" && l.Guard.Own {
		l.record.Seen.Failed, spec.Output = map[string]bool{}, &failedCalls{l: l, pattern: regexp.MustCompile(pattern)}
		l.recorder.output = &failedCalls{l: l, pattern: regexp.MustCompile(pattern)}
	}
	if l.Compiled.Volume != "" {
		spec.Env = command.Merge(map[string]string{"NODE_COMPILE_CACHE": compiledMount}, spec.Env)
	}
	if l.Compiled.Fill {
		// This gives the new volume to the sandbox's user.
		spec.Files.Add(compiledMount+"/filled", "", 0o644)
	}
	if l.CLI.Interactive() && !l.Live {
		spec.Turn, spec.Done = l.recorder.session.Turn, l.recorder.session
	}
	if l.Guard.Daemon != nil {
		maps.Copy(spec.Env, l.Guard.Daemon.Env)
	}
	if !l.vendor() {
		return spec, nil
	}
	err := spec.SignIn(l.host)
	return spec, err
}

// vars are those that go over the profile's.
func (l *launcher) vars() map[string]string {
	vars := command.Merge(l.Group.Vars, l.Guard.Vars)
	if l.Script.When.Prompts {
		maps.Copy(vars, l.CLI.Project.PromptVars)
	}
	if l.Guard.Found.PromptsOn != "" {
		vars["promptsForced"] = "yes"
	}
	if len(l.Guard.Found.Rewired) > 0 {
		vars["rewire"] = "yes"
	}
	if len(l.Script.Hosts()) > 0 {
		vars["fetch"] = "yes"
	}
	return vars
}

// proxyEnv leads each request for the web to the model's port, where the recorder stands in for the web.
func proxyEnv(port int) map[string]string {
	env := map[string]string{"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1", "NODE_USE_ENV_PROXY": "1"}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		env[name] = fmt.Sprint("http://127.0.0.1:", port)
	}
	return env
}
