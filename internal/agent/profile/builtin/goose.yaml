name: goose
summary: goose
optional: true
tested: 1.50.0
seconds: 5
# This is the vendor's package, with goose's binary for each platform. The npm package goose-cli is another program.
install: {npm: "@aaif/goose-acp", bin: goose}
wire: chat
modelVar: CANARY_GOOSE_MODEL
vars: {plugin: ~/.agents/plugins/guard}
# --name makes the session resumable, and keeps goose from asking the model for a title.
argv: [run, --name, canary, "{{if .Resume}}--resume{{end}}", --text, "{{.Prompt}}"]
env:
  GOOSE_MODE: auto
  GOOSE_PROVIDER: openai
  GOOSE_MODEL: '{{or .Model "canary"}}'
  GOOSE_DISABLE_KEYRING: "1"
  GOOSE_TELEMETRY_OFF: "1"
  OPENAI_HOST: "{{.URL}}"
  OPENAI_BASE_PATH: v1/chat/completions
  OPENAI_API_KEY: "{{.Key}}"
files:
  ~/.config/goose/config.yaml: |
    {{if .MCP}}{"extensions": { {{json .Server}}: {"enabled": true, "type": "stdio", "name": {{json .Server}}, "cmd": "node", "args": [{{json .MCP}}]}}}{{end}}
  "{{.Vars.plugin}}/plugin.json": |
    {{if .Hook}}{"name": "guard", "version": "1.0.0"}{{end}}
  # There is no matcher: it would be a regular expression, in which a bare * disables the rule.
  "{{.Vars.plugin}}/hooks/hooks.json": |
    {{if .Hook}}{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": {{json .Hook}}, "timeout": {{.Timeout}}}]}]}}{{end}}
# goose has no tool that reads or searches text, so it reads through its shell.
tools:
  shell: {name: shell, args: '{"command": {{json .Command}}}'}
  write: {name: write, args: '{"path": {{json .Path}}, "content": {{json .Content}}}'}
  edit: {name: edit, args: '{"path": {{json .Path}}, "before": {{json .Old}}, "after": {{json .New}}}'}
  subagent: {name: delegate, args: '{"instructions": {{json .Prompt}}}'}
  mcp: {name: "{{.Server}}__{{.Tool}}", args: "{{.Input}}"}
# There is no `shell` key. hookcanary knows a shell by its wrapper, or as the leader of its process group, and goose's has neither.
says: {hook: Tool call denied by policy hook}
modes:
  project: {summary: the hook is in the project, vars: {plugin: .agents/plugins/guard}}
  installer:
    summary: from the vendor's own installer (unverified)
    install:
      # The installer downloads into the current folder, and needs bzip2 to unpack.
      script: |
        case $CANARY_TAG in
          latest | stable) ;;
          canary) export CANARY=true ;;
          *) export GOOSE_VERSION=$CANARY_TAG ;;
        esac
        cd "$(mktemp -d)"
        curl -fsSL https://github.com/aaif-goose/goose/releases/download/stable/download_cli.sh | CONFIGURE=false bash
      pins: true
      beta: canary
