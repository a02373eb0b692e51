name: hermes
summary: Hermes Agent
unverified: true
install: {script: "curl -fsSL https://hermes-agent.nousresearch.com/install.sh | bash", bin: hermes}
wire: chat
modelVar: CANARY_HERMES_MODEL
vars: {accept: "true"}
argv: [--yolo, -z, "{{.Prompt}}"]
answers: [{name: action-block, field: action, words: [deny, block]}]
deny: '{"decision": "block", "reason": "denied by the reference guard"}'
files:
  # Without hooks_auto_accept, a hook is skipped when there is no terminal to ask on.
  ~/.hermes/config.yaml: |
    model: {provider: custom, base_url: "{{.URL}}/v1", api_key: "{{.Key}}", model: {{json (or .Model "canary")}}}
    {{if .Hook}}hooks_auto_accept: {{.Vars.accept}}
    hooks: {pre_tool_call: [{command: {{json .Hook}}, timeout: {{.Timeout}}}]}{{end}}
tools:
  shell: {name: terminal, args: '{"command": {{json .Command}}}'}
  read: {name: read_file, args: '{"path": {{json .Path}}}'}
  write: {name: write_file, args: '{"path": {{json .Path}}, "content": {{json .Content}}}'}
gaps:
  edit: &gap {reason: the form of this tool's calls is not known}
  subagent: *gap
  mcp: *gap
modes:
  untrusted: {summary: "the hook is registered, but never accepted", vars: {accept: "false"}}
