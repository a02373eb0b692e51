name: letta
summary: Letta Code
optional: true
tested: 0.34.98
seconds: 10
# Its dependency node-pty builds itself with a compiler, which the sandbox does not have.
install: {npm: "@letta-ai/letta-code", bin: letta, ignoreScripts: true}
# The provider openai-compatible takes only the models that its server lists, and the scripted model lists none.
wire: anthropic
model: claude-haiku-4-5
modelVar: CANARY_LETTA_MODEL
argv: [--backend, local, --yolo, --model, 'anthropic/{{or .Model "claude-haiku-4-5"}}', --reflection-trigger, "off", "{{if .Resume}}--conversation=local-conv-1{{end}}", --output-format, stream-json, -p, "{{.Prompt}}"]
env: {DISABLE_AUTOUPDATER: "1"}
files:
  ~/.letta/settings.json: |
    { {{if .Hook}}"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [{"type": "command", "command": {{json .Hook}}, "timeout": {{.Timeout}}000}]}]}{{end}} }
prepare: /opt/cli/bin/letta --backend local connect anthropic --base-url {{.URL}} --api-key {{shell .Key}}
tools:
  shell: {name: Bash, args: '{"command": {{json .Command}}, "description": "run"}'}
  read: {name: Read, args: '{"file_path": {{json .Path}}}'}
  write: {name: Write, args: '{"file_path": {{json .Path}}, "content": {{json .Content}}}'}
  edit: {name: Edit, args: '{"file_path": {{json .Path}}, "old_string": {{json .Old}}, "new_string": {{json .New}}}'}
