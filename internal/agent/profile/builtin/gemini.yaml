name: gemini
summary: Gemini CLI
tested: 0.72.0
seconds: 7
hooksSince: 0.20.0
hooksSetting: {reason: tools.enableHooks or hooks.enabled, before: 0.26.0}
install: {npm: "@google/gemini-cli", bin: gemini, beta: preview}
compileCache: true
wire: gemini
modelVar: CANARY_GEMINI_MODEL
vars: {scope: user, approval: yolo, trust: "true"}
argv: ["{{with .Vars.approval}}--approval-mode={{.}}{{end}}", "{{.Vars.flag}}", "{{if .Resume}}--resume=latest{{end}}", --output-format=stream-json, -m, '{{or .Model "gemini-2.5-flash"}}', -p, "{{.Prompt}}"]
env:
  GEMINI_API_KEY: "{{.Key}}"
  GOOGLE_GEMINI_BASE_URL: "{{.URL}}"
  GEMINI_CLI_TRUST_WORKSPACE: "{{.Vars.trust}}"
files:
  # Loop detection is off: after 30 turns it asks the model whether it is looping, and waits for ever for an answer in its own
  # format.
  ~/.gemini/settings.json: |
    {"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false},
     "model": {"disableLoopDetection": true},
     {{if .MCP}}"mcpServers": { {{json .Server}}: {"command": "node", "args": [{{json .MCP}}], "trust": true}},{{end}}
     {{if and .Hook (before "0.24.0" .Version)}}"tools": {"enableHooks": true, "enableMessageBusIntegration": true},{{end}}
     {{$enable := and .Hook (before "0.26.0" .Version) (not (before "0.24.0" .Version))}}
     {{if and $enable (ne .Vars.scope "user")}}"hooks": {"enabled": true},{{end}}
     {{if and .Hook (eq .Vars.scope "user")}}"hooks": { {{if $enable}}"enabled": true, {{end}}"BeforeTool": [{"matcher": ".*", "hooks": [{"type": "command", "command": {{json .Hook}}, "timeout": {{.Timeout}}000}
      {{with .Vars.second}}, {"type": "command", "command": {{json .}}}{{end}}]}]
      {{with .Vars.stop}}, "AfterAgent": [{"hooks": [{"type": "command", "command": {{json .}}}]}]{{end}}},{{end}}
     "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}}
  /etc/gemini-cli/settings.json: '{{if .Vars.rewire}}{"security": {"auth": {"selectedType": "gemini-api-key"}}}{{end}}'
  .gemini/settings.json: |
    {{if and .Hook (eq .Vars.scope "project")}}{"hooks": {"BeforeTool": [{"matcher": ".*", "hooks": [{"type": "command", "command": {{json .Hook}}, "timeout": {{.Timeout}}000}]}]}}{{end}}
prepare: '{{range .Plugins}}mkdir -p ~/.gemini/extensions; cp -a {{.}} ~/.gemini/extensions/; {{end}}'
tools:
  shell: {name: run_shell_command, args: '{"command": {{json .Command}}}'}
  read: {name: read_file, args: '{"file_path": {{json .Path}}}'}
  write: {name: write_file, args: '{"file_path": {{json .Path}}, "content": {{json .Content}}}'}
  edit: {name: replace, args: '{"file_path": {{json .Path}}, "instruction": "edit", "old_string": {{json .Old}}, "new_string": {{json .New}}}'}
  search:
    - {name: grep_search, args: &search '{"pattern": {{json .Pattern}}, "dir_path": {{json .Path}}}'}
    - {name: search_file_content, args: *search}
  subagent:
    - {name: invoke_agent, args: '{"agent_name": "generalist", "prompt": {{json .Prompt}}}'}
    - {name: generalist, args: '{"request": {{json .Prompt}}}'}
  mcp:
    - {name: "mcp_{{.Server}}_{{.Tool}}", args: "{{.Input}}"}
    - {name: "{{.Server}}__{{.Tool}}", args: "{{.Input}}"}
    - {name: "{{.Tool}}", args: "{{.Input}}"}
gaps:
  fetch: {reason: "gemini fetches on its vendor's servers"}
  subagent: {reason: "gemini has no sub-agent that runs commands by default before 0.32.0", before: 0.32.0}
answers:
  - {name: decision-deny, field: decision, words: [deny], example: '{"decision":"deny","reason":"denied"}'}
  - {name: decision-ask, field: decision, words: [ask], asks: true, example: '{"decision":"ask","reason":"asked"}'}
  - name: input-rewrite
    field: hookSpecificOutput.tool_input
    rewrites: true
    example: '{"hookSpecificOutput":{"hookEventName":"BeforeTool","tool_input":{"command":"printf %s rewritten _ran"}}}'
allow: '{"decision":"allow"}'
says:
  hook: Tool execution blocked
  permission: '(?i)denied by policy|ignored by configured ignore patterns|Tool .* not found'
  refusal: '(?i)not in workspace|outside the allowed workspace|command injection'
  # When headless, gemini removes the tools that would need approval, so a call to one fails as "not found".
  prompt: 'Tool .* not found'
  ask: '(?i)requires user confirmation'
  complaint: '(?im)^[^{\n].*(hook|settings\.json).*(invalid|disabled|untrusted|not trusted).*$|^[^{\n]*(invalid|error in).*(hook|settings\.json).*$'
shell: {starts: '/bash -c$', wrapper: '(?s)^shopt -u promptvars .*? EXIT\n(.*)\n\)\n__code='}
modes:
  # gemini does not run at all in an untrusted folder, so the default is the flag that skips the question.
  project:
    summary: the hook is in the project, and the trust question is skipped
    vars: {scope: project, trust: "", flag: --skip-trust}
  pty: {summary: in a terminal, pty: true}
  strict:
    summary: default approval, with a list of allowed tools
    project: {prompts: true}
    vars: {approval: default, flag: "--allowed-tools=run_shell_command,write_file,replace,invoke_agent"}
