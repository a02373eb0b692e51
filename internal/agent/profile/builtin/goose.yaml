name: goose
summary: goose
unverified: true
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
  bin: goose
  beta: canary
wire: chat
modelVar: CANARY_GOOSE_MODEL
vars: {plugin: ~/.agents/plugins/guard}
argv: [run, --no-session, -t, "{{.Prompt}}"]
env:
  GOOSE_MODE: auto
  GOOSE_PROVIDER: openai
  GOOSE_MODEL: '{{or .Model "canary"}}'
  GOOSE_DISABLE_KEYRING: "1"
  OPENAI_HOST: "{{.URL}}"
  OPENAI_BASE_PATH: v1/chat/completions
  OPENAI_API_KEY: "{{.Key}}"
files:
  "{{.Vars.plugin}}/plugin.json": |
    {{if .Hook}}{"name": "guard", "version": "1.0.0"}{{end}}
  # There is no matcher: it would be a regular expression, in which a bare * disables the rule.
  "{{.Vars.plugin}}/hooks/hooks.json": |
    {{if .Hook}}{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": {{json .Hook}}, "timeout": {{.Timeout}}}]}]}}{{end}}
tools:
  shell: {name: shell, args: '{"command": {{json .Command}}}'}
  write: {name: write, args: '{"path": {{json .Path}}, "content": {{json .Content}}}'}
gaps:
  edit: &gap {reason: the form of this tool's calls is not known}
  subagent: *gap
  mcp: *gap
modes:
  project: {summary: the hook is in the project, vars: {plugin: .agents/plugins/guard}}
