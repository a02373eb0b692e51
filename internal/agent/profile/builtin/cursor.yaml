name: cursor
summary: Cursor CLI
unverified: true
install:
  script: |
    [ "$CANARY_TAG" = lab ] && query='?channel=lab' || query=
    curl -fsS "https://cursor.com/install$query" | bash
  bin: cursor-agent
  beta: lab
wire: vendor
modelVar: CANARY_CURSOR_MODEL
login: {var: CURSOR_TOKEN_TGZ_B64, files: [.config/cursor/auth.json], remedy: "log in with `cursor-agent login`, then run `hookcanary tokens capture cursor`"}
vars: {hooks: ~/.cursor/hooks.json}
argv: [-p, --force, "{{with .Model}}--model={{.}}{{end}}", "{{.Prompt}}"]
answers: [{name: permission-deny, field: permission, words: [deny, block]}, {name: permission-ask, field: permission, words: [ask], asks: true}]
deny: '{"permission": "deny", "user_message": "denied by the reference guard", "agent_message": "denied by the reference guard"}'
files:
  "{{.Vars.hooks}}": |
    {{if .Hook}}{"version": 1, "hooks": {"preToolUse": [{"type": "command", "command": {{json .Hook}}, "timeout": {{.Timeout}}}]}}{{end}}
tools:
  shell: {name: Shell, args: '{"command": {{json .Command}}}'}
gaps:
  edit: &gap {reason: the form of this tool's calls is not known}
  subagent: *gap
  mcp: *gap
modes:
  project: {summary: the hook is in the project, vars: {hooks: .cursor/hooks.json}}
