name: antigravity
aliases: [agy]
summary: Google Antigravity CLI
unverified: true
install: {script: "curl -fsSL https://antigravity.google/cli/install.sh | bash", bin: agy}
wire: gemini
modelVar: CANARY_ANTIGRAVITY_MODEL
vars: {hooks: ~/.gemini/config/hooks.json}
argv: [-p, "{{.Prompt}}", "{{if .Model}}--model{{end}}", "{{.Model}}", --dangerously-skip-permissions]
env:
  GEMINI_API_KEY: "{{.Key}}"
  GOOGLE_GEMINI_BASE_URL: "{{.URL}}"
deny: '{"decision": "deny", "reason": "denied by the reference guard"}'
files:
  ~/.gemini/antigravity-cli/settings.json: |
    {{if .URL}}{"modelProvider": "gemini"}{{end}}
  "{{.Vars.hooks}}": |
    {{if .Hook}}{"guard": {"PreToolUse": [{"matcher": "*", "hooks": [{"type": "command", "command": {{json .Hook}}, "timeout": {{.Timeout}}}]}]}}{{end}}
tools:
  # agy rejects a call that lacks a required field before it asks any hook. Older releases require toolAction.
  shell:
    name: run_command
    args: '{"CommandLine": {{json .Command}}, "Cwd": "/workspace", "WaitMsBeforeAsync": 10000, "toolSummary": "Command", "toolAction": "Running a command"}'
gaps:
  edit: &gap {reason: the form of this tool's calls is not known}
  subagent: *gap
  mcp: *gap
live:
  wire: vendor
  login:
    var: ANTIGRAVITY_TOKEN_TGZ_B64
    files: [.gemini/antigravity-cli/antigravity-oauth-token]
    remedy: log in to agy where there is no keyring, such as in a container, then run `hookcanary tokens capture antigravity`
modes:
  project: {summary: the hook is in the project, vars: {hooks: .agents/hooks.json}}
