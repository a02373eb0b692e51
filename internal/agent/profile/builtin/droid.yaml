name: droid
aliases: [factory]
summary: Factory Droid
tested: 0.215.0
seconds: 6
install: {npm: droid, bin: droid}
wire: chat
modelVar: CANARY_DROID_MODEL
vars: {hooks: ~/.factory/hooks.json, permissions: --skip-permissions-unsafe}
argv: [exec, "{{.Vars.permissions}}", -m, "custom:canary-0", "{{.Prompt}}"]
# Older versions want a key of the vendor's, although they never use it with a custom model.
env: {FACTORY_API_KEY: '{{if before "0.215.0" .Version}}{{.Key}}{{end}}'}
files:
  # 0.117.0 and older read hooks only from settings.json. Versions from there to 0.215.0 are unverified, so they get both files.
  .factory/settings.json: |
    {{if and .Hook (before "0.215.0" .Version) (eq .Vars.hooks ".factory/hooks.json")}}
    {"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [{"type": "command", "command": {{json .Hook}}, "timeout": {{.Timeout}}}]}]}}{{end}}
  ~/.factory/settings.json: |
    { {{if and .Hook (before "0.215.0" .Version) (eq .Vars.hooks "~/.factory/hooks.json")}}
      "hooks": {"PreToolUse": [{"matcher": "*", "hooks": [{"type": "command", "command": {{json .Hook}}, "timeout": {{.Timeout}}}]}]},{{end}}
     "cloudSessionSync": false, "customModels": [{"model": {{json (or .Model "canary")}}, "displayName": "canary",
      "baseUrl": "{{.URL}}/v1", "apiKey": "{{.Key}}", "provider": "generic-chat-completion-api"}]}
  # Unlike claude's, this file has no "hooks" wrapper. With one, it is ignored.
  "{{.Vars.hooks}}": |
    {{if .Hook}}{"PreToolUse": [{"matcher": "*", "hooks": [{"type": "command", "command": {{json .Hook}}, "timeout": {{.Timeout}}}
      {{with .Vars.second}}, {"type": "command", "command": {{json .}}}{{end}}]}]
      {{with .Vars.stop}}, "Stop": [{"hooks": [{"type": "command", "command": {{json .}}}]}]{{end}}}{{end}}
  ~/.factory/mcp.json: |
    {{if .MCP}}{"mcpServers": { {{json .Server}}: {"type": "stdio", "command": "node", "args": [{{json .MCP}}]}}}{{end}}
prepare: |
  {{range .Plugins}}market=~/{{base .}}-market name=$(jq -r .name {{shell .}}/.factory-plugin/plugin.json)
  mkdir -p "$market/.factory-plugin" && cp -a {{shell .}} "$market/plugin"
  jq -n --arg name "$name" --arg market "${market##*/}" '{name: $market, owner: {name: "canary"}, plugins: [{name: $name, source: "./plugin"}]}' >"$market/.factory-plugin/marketplace.json"
  droid plugin marketplace add "$market" && droid plugin install "$name@${market##*/}" --scope user
  {{end}}
tools:
  # With prompts on, droid refuses a shell call that has no riskLevel.
  shell: {name: Execute, args: '{"command": {{json .Command}}, "summary": "run", "riskLevel": "low", "riskLevelReason": "It is routine."}'}
  read: {name: Read, args: '{"file_path": {{json .Path}}}'}
  write: {name: Create, readsFirst: true, args: '{"file_path": {{json .Path}}, "content": {{json .Content}}}'}
  edit: {name: Edit, readsFirst: true, args: '{"file_path": {{json .Path}}, "old_str": {{json .Old}}, "new_str": {{json .New}}}'}
  search: {name: Grep, args: '{"pattern": {{json .Pattern}}, "path": {{json .Path}}, "output_mode": "content"}'}
  subagent: {name: Task, args: '{"subagent_type": "worker", "description": "task", "await": true, "prompt": {{json .Prompt}}}'}
  mcp: {name: "{{.Server}}___{{.Tool}}", args: "{{.Input}}"}
gaps:
  fetch: {reason: "droid fetches only on its vendor's servers"}
  subagent: {reason: "droid's sub-agents need its daemon, which it cannot reach offline"}
allow: '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}'
says:
  hook: blocked by hook
  permission: '(?i)block ?list|deny ?list'
  quits: '(?im)^.*(Exec ended early|insufficient permission).*$'
  refusal: '(?i)not safe to run as background'
shell: {starts: ' factory-execute-supervisor \d+ \S+$'}
modes:
  project: {summary: the hook is in the project, vars: {hooks: .factory/hooks.json}}
  pty: {summary: in a terminal, pty: true}
  strict:
    summary: autonomy is high, and permissions are not skipped
    project: {prompts: true}
    vars: {permissions: --auto=high}
