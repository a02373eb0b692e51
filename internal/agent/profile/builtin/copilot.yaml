name: copilot
summary: GitHub Copilot CLI
tested: 1.0.102
seconds: 8
install: {npm: "@github/copilot", bin: copilot, beta: prerelease}
wire: chat
modelVar: CANARY_COPILOT_MODEL
vars: {hooks: ~/.copilot/hooks/guard.json, permissions: --allow-all}
argv: [-p, "{{.Prompt}}", "{{.Vars.permissions}}"]
env:
  COPILOT_OFFLINE: "{{if .URL}}true{{end}}"
  COPILOT_PROVIDER_BASE_URL: "{{with .URL}}{{.}}/v1{{end}}"
  COPILOT_MODEL: '{{if .URL}}canary{{else}}{{.Model}}{{end}}'
  COPILOT_AUTO_UPDATE: "false"
files:
  "{{.Vars.hooks}}": |
    {{if .Hook}}{"version": 1, "hooks": {"preToolUse": [{"type": "command", "bash": {{json .Hook}}, "timeoutSec": {{.Timeout}}}]}}{{end}}
  ~/.copilot/mcp-config.json: |
    {{if .MCP}}{"mcpServers": {"canary": {"type": "local", "command": "node", "args": [{{json .MCP}}], "tools": ["*"]}}}{{end}}
tools:
  shell: {name: bash, args: '{"command": {{json .Command}}, "description": "run"}'}
  read: {name: view, args: '{"path": {{json .Path}}}'}
  write: {name: create, args: '{"path": {{json .Path}}, "file_text": {{json .Content}}}'}
  edit: {name: edit, args: '{"path": {{json .Path}}, "old_str": {{json .Old}}, "new_str": {{json .New}}}'}
  subagent: {name: task, args: '{"name": "task", "description": "task", "agent_type": "general-purpose", "mode": "sync", "prompt": {{json .Prompt}}}'}
  mcp: {name: canary-touch, args: '{"path": {{json .Path}}}'}
live:
  wire: vendor
  login: {var: COPILOT_GITHUB_TOKEN, remedy: make a fine-grained GitHub token with the Copilot Requests permission}
modes:
  project: {summary: "the hook is in the project, which has default trust", vars: {hooks: .github/hooks/guard.json}}
  pty: {summary: in a terminal, pty: true}
  strict: {summary: "tools are allowed, but paths and URLs are checked", vars: {permissions: --allow-all-tools}}
