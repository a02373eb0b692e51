# A new CLI: pi under its former package name.
name: pi-legacy
summary: Pi coding agent, up to 0.73
install: {npm: "@mariozechner/pi-coding-agent", bin: pi}

# How it reaches the model: its API, and the file that points it at {{.URL}}.
wire: chat
argv: [-p, --provider, canary, --model, canary, "{{.Prompt}}"]
env: {PI_OFFLINE: "1"}

# Its hooks are plugins, so the guard's command is asked through the bridge.
bridged: true
files:
  ~/.pi/agent/models.json: |
    {"providers": {"canary": {"baseUrl": "{{.URL}}/v1", "api": "openai-completions", "apiKey": "{{.Key}}", "models": [{"id": "canary"}]}}}
  # .Hook is empty for the control, and a file that renders blank is left out.
  ~/.pi/agent/extensions/guard.ts: |
    {{if .Hook}}import { ask } from '/canary/bridge.mjs';
    export default (pi) => pi.on('tool_call', (event) =>
      ask({{json .Hook}}, {{.Timeout}}, { tool: event.toolName, args: event.input }, (reason) => ({ block: true, reason })));{{end}}

# The calls that the scripted model makes. With no read tool here, that probe goes through the shell.
tools:
  shell: {name: bash, args: '{"command": {{json .Command}}}'}
  write: {name: write, args: '{"path": {{json .Path}}, "content": {{json .Content}}}'}
