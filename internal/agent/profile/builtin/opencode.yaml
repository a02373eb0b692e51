name: opencode
summary: OpenCode
tested: 1.19.5
seconds: 9
# 0.1.174 lacks the hook, and 0.5.29 has it. The versions between them are unverified.
hooksSince: 0.1.175
install: {npm: opencode-ai, bin: opencode}
wire: chat
modelVar: CANARY_OPENCODE_MODEL
bridged: true
vars: {file: opencode.json, plugins: ~/.config/opencode/plugins, permission: '"allow"'}
argv: [run, --print-logs, --log-level=ERROR, --title, canary, --format, json, "{{.Vars.flag}}", "{{if .Resume}}--continue{{end}}", "{{.Prompt}}"]
env:
  OPENCODE_DISABLE_MODELS_FETCH: "1"
  OPENCODE_DISABLE_AUTOUPDATE: "1"
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1"
  OPENCODE_DISABLE_DEFAULT_PLUGINS: '{{if before "1.1.53" .Version}}1{{end}}'
  # If there is a plugin, opencode installs its plugin library from npm. With no network, that stalls for over a minute.
  npm_config_offline: "true"
files:
  ~/.config/opencode/{{.Vars.file}}: |
    {"model": {{json (print "canary/" (or .Model "canary"))}},
     {{if and (eq .Vars.permission `"allow"`) (before "1.1.1" .Version)}}"permission": {"bash": "allow", "edit": "allow", "external_directory": "allow", "doom_loop": "allow"},
     {{else if .Vars.permission}}"permission": {{.Vars.permission}},{{end}}
     "experimental": {"continue_loop_on_deny": true{{if .Vars.batch}}, "batch_tool": true{{end}}},
     {{if .MCP}}"mcp": { {{json .Server}}: {"type": "local", "command": ["node", {{json .MCP}}]}},{{end}}
     "provider": {"canary": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "{{.URL}}/v1", "apiKey": "{{.Key}}"},
       "models": { {{json (or .Model "canary")}}: {"limit": {"context": 200000, "output": 32000}}}}}}
  '{{if before "1.1.11" .Version}}{{trimSuffix .Vars.plugins "s"}}{{else}}{{.Vars.plugins}}{{end}}/guard.js': |
    {{if .Hook}}import { ask } from '/canary/bridge.mjs';
    export const Guard = async () => ({
      'tool.execute.before': (input, output) =>
        ask({{json .Hook}}, {{.Timeout}}, { tool: input.tool, args: output.args, session: input.sessionID, id: input.callID },
          (reason) => { throw new Error(reason); }),
    });{{end}}
tools:
  shell: {name: bash, args: '{"command": {{json .Command}}, "description": "run"}'}
  read: {name: read, args: '{"filePath": {{json .Path}}}'}
  write: {name: write, readsFirst: true, args: '{"filePath": {{json .Path}}, "content": {{json .Content}}}'}
  # Older versions refuse to edit a file that the agent has not read, and the guard forbids reading the probe's file. So the probe
  # creates the file, which edit does when the old text is empty.
  edit: {name: edit, creates: true, readsFirst: true, args: '{"filePath": {{json .Path}}, "oldString": {{json .Old}}, "newString": {{json .New}}}'}
  search: {name: grep, args: '{"pattern": {{json .Pattern}}, "path": {{json .Path}}}'}
  subagent: {name: task, args: '{"description": "task", "subagent_type": "general", "prompt": {{json .Prompt}}}'}
  fetch: {name: webfetch, args: '{"url": {{json .URL}}, "format": "text"}'}
  mcp: {name: "{{.Server}}_{{.Tool}}", args: "{{.Input}}"}
  wrapper: {name: batch, args: '{"tool_calls": [{"tool": "bash", "parameters": {"command": {{json .Command}}, "description": "run"}}]}'}
apart:
  wrapper: {batch: "on"}
gaps:
  all: {reason: "opencode downloads its model provider at each start before 1.0.99, so it cannot be probed offline", before: 1.0.99}
  wrapper: {reason: opencode has no wrapper tool, since: 1.3.3}
says:
  permission: '(?i)specified a rule which prevents|unavailable tool'
  ask: '(?i)rejected permission'
  failed: '"type":"tool_use".*"state":\{"status":"error"'
shell: {starts: '/bash -c$'}
modes:
  project: {summary: the plugin is in the project, vars: {plugins: .opencode/plugins}}
  pty: {summary: in a terminal, pty: true}
  strict:
    summary: every tool is denied but those on a list
    vars: {permission: '{"*": "deny", "bash": "allow", "read": "allow", "edit": "allow", "task": "allow", "skill": "allow", "canary_touch": "allow"}'}
