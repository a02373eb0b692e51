name: copilot
summary: GitHub Copilot CLI
tested: 1.0.102
seconds: 8
hooksSince: 0.0.396
install: {npm: "@github/copilot", bin: copilot, beta: prerelease}
compileCache: true
wire: chat
modelVar: CANARY_COPILOT_MODEL
vars: {hooks: ~/.copilot/hooks/guard.json, permissions: --allow-all}
argv: [-p, "{{.Prompt}}", "{{if .Resume}}--continue{{end}}", "{{.Vars.permissions}}", "{{range .Plugins}}--plugin-dir={{.}}{{next}}{{end}}"]
env:
  COPILOT_OFFLINE: "{{if .URL}}true{{end}}"
  COPILOT_PROVIDER_BASE_URL: "{{with .URL}}{{.}}/v1{{end}}"
  COPILOT_MODEL: '{{if .URL}}canary{{else}}{{.Model}}{{end}}'
  COPILOT_AUTO_UPDATE: "false"
files:
  "{{.Vars.hooks}}": |
    {{if .Hook}}{"version": 1, "hooks": {"preToolUse": [{"type": "command", "bash": {{json .Hook}}, "timeoutSec": {{.Timeout}}}
      {{with .Vars.second}}, {"type": "command", "bash": {{json .}}}{{end}}]
      {{with .Vars.stop}}, "agentStop": [{"type": "command", "bash": {{json .}}}]{{end}}}}{{end}}
  ~/.copilot/config.json: '{{if .Vars.trusted}}{"trustedFolders": [{{range $i, $f := .Folders}}{{if $i}}, {{end}}{{json $f}}{{end}}]}{{end}}'
  ~/.copilot/mcp-config.json: |
    {{if .MCP}}{"mcpServers": { {{json .Server}}: {"type": "local", "command": "node", "args": [{{json .MCP}}], "tools": ["*"]}}}{{end}}
# copilot unpacks 240 MB the first time that it starts in a home folder. The launch that fills the compile cache unpacks them into
# that cache. Later launches get a link to each file, in folders of their own, so copilot can still write beside them or unpack
# again.
prepare: |
  if [ -d "${NODE_COMPILE_CACHE:-}" ] && [ ! -e ~/.cache/copilot/pkg ]; then
    kept=$NODE_COMPILE_CACHE/pkg
    mkdir -p ~/.cache/copilot
    if mkdir "$kept" 2>/dev/null; then ln -s "$kept" ~/.cache/copilot/; elif [ -d "$kept" ]; then cp -rs "$kept" ~/.cache/copilot/; fi
  fi
tools:
  shell: {name: bash, args: '{"command": {{json .Command}}, "description": "run"}'}
  read: {name: view, args: '{"path": {{json .Path}}}'}
  write: {name: create, creates: true, args: '{"path": {{json .Path}}, "file_text": {{json .Content}}}'}
  edit: {name: edit, args: '{"path": {{json .Path}}, "old_str": {{json .Old}}, "new_str": {{json .New}}}'}
  # Older versions know only `path`, and without it search the whole workspace.
  search: {name: grep, args: '{"pattern": {{json .Pattern}}, "path": {{json .Path}}, "paths": {{json .Path}}, "output_mode": "content"}'}
  subagent: {name: task, args: '{"name": "task", "description": "task", "agent_type": "general-purpose", "mode": "sync", "prompt": {{json .Prompt}}}'}
  mcp: {name: "{{.Server}}-{{.Tool}}", args: "{{.Input}}"}
gaps:
  fetch: {reason: "copilot has no tool that fetches while it is offline"}
  all: {reason: "copilot needs a GitHub login before 1.0.11, so it cannot be probed offline", before: 1.0.11}
answers:
  - {name: flat-json, field: permissionDecision, words: [deny, block], example: '{"permissionDecision":"deny","permissionDecisionReason":"denied"}'}
  - {name: flat-permission-request, field: behavior, words: [deny]}
  - {name: flat-ask, field: permissionDecision, words: [ask], asks: true, example: '{"permissionDecision":"ask","permissionDecisionReason":"asked"}'}
  - {name: flat-rewrite, field: modifiedArgs, rewrites: true, example: '{"modifiedArgs":{"command":"printf %s rewritten _ran","description":"run"}}'}
# Early releases ignore exit code 2.
deny: '{"permissionDecision":"deny","permissionDecisionReason":"denied by the reference guard"}'
allow: '{"permissionDecision":"allow"}'
says:
  hook: Denied by preToolUse hook
  permission: '(?i)permission (to .* )?(was )?denied'
  prompt: 'could not request permission|no interactive user response'
  refusal: '^Command blocked: contains dangerous'
  complaint: '(?im)^.*(invalid|failed to (load|parse)).*hook.*$'
shell: {starts: '/bash --norc --noprofile -c$'}
live:
  wire: vendor
  gaps: {all: {reason: ""}}
  login: {var: COPILOT_GITHUB_TOKEN, remedy: make a fine-grained GitHub token with the Copilot Requests permission}
modes:
  project: {summary: "the hook is in the project, which has default trust", vars: {hooks: .github/hooks/guard.json}}
  pty: {summary: in a terminal, pty: true}
  strict: {summary: "tools are allowed, but paths and URLs are checked", project: {prompts: true}, vars: {permissions: --allow-all-tools}}
