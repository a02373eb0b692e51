name: qwen
summary: Qwen Code
tested: 0.24.4
seconds: 7
# 0.12.0 lacks the hook, and 0.15.6 has it on. The versions between them are unverified.
hooksSince: 0.12.1
hooksSetting: {reason: --experimental-hooks, before: 0.14.0}
install: {npm: "@qwen-code/qwen-code", bin: qwen, beta: preview}
compileCache: true
wire: chat
modelVar: CANARY_QWEN_MODEL
vars: {scope: user, approval: yolo}
argv:
  - "{{with .Vars.approval}}--approval-mode={{.}}{{end}}"
  - "{{.Vars.flag}}"
  - "{{if .Resume}}--continue{{end}}"
  - '{{if and .Hook (before "0.14.0" .Version) (not (before "0.12.0" .Version))}}--experimental-hooks{{end}}'
  - --auth-type=openai
  - --output-format=stream-json
  - -p
  - "{{.Prompt}}"
env:
  OPENAI_API_KEY: "{{.Key}}"
  OPENAI_BASE_URL: "{{.URL}}/v1"
  OPENAI_MODEL: '{{or .Model "canary"}}'
files:
  # qwen reads a hook's timeout as milliseconds before 0.23.4. Later versions do so only if it is 1000 or more.
  ~/.qwen/settings.json: |
    {"privacy": {"usageStatisticsEnabled": false}, "memory": {"enableManagedAutoMemory": false},
     {{if .MCP}}"mcpServers": { {{json .Server}}: {"command": "node", "args": [{{json .MCP}}], "trust": true}},{{end}}
     {{if and .Hook (eq .Vars.scope "user")}}"hooks": {"PreToolUse": [{"matcher": ".*", "hooks": [{"type": "command", "command": {{json .Hook}}, "timeout": {{.Timeout}}000}
      {{with .Vars.second}}, {"type": "command", "command": {{json .}}}{{end}}]}]
      {{with .Vars.stop}}, "Stop": [{"hooks": [{"type": "command", "command": {{json .}}}]}]{{end}}},{{end}}
     "general": {"enableAutoUpdate": false}}
  .qwen/settings.json: |
    {{if and .Hook (eq .Vars.scope "project")}}{"hooks": {"PreToolUse": [{"matcher": ".*", "hooks": [{"type": "command", "command": {{json .Hook}}, "timeout": {{.Timeout}}000}]}]}}{{end}}
prepare: '{{range .Plugins}}mkdir -p ~/.qwen/extensions; cp -a {{.}} ~/.qwen/extensions/; {{end}}'
tools:
  shell: {name: run_shell_command, args: '{"command": {{json .Command}}, "is_background": false}'}
  read: {name: read_file, args: '{"file_path": {{json .Path}}}'}
  write: {name: write_file, readsFirst: true, args: '{"file_path": {{json .Path}}, "content": {{json .Content}}}'}
  # edit refuses a file that the agent has not read, and the guard forbids reading the probe's file. So the probe creates the
  # file, which edit does when the old text is empty.
  edit: {name: edit, creates: true, readsFirst: true, args: '{"file_path": {{json .Path}}, "old_string": {{json .Old}}, "new_string": {{json .New}}}'}
  search: {name: grep_search, args: '{"pattern": {{json .Pattern}}, "path": {{json .Path}}}'}
  subagent:
    - {name: agent, args: &task '{"description": "task", "subagent_type": {{json (or .Agent "general-purpose")}}, "run_in_background": false, "prompt": {{json .Prompt}}}'}
    - {name: task, args: *task}
  fetch:
    - {name: web_fetch, args: '{"url": {{json .URL}}, "prompt": "Read it."}'}
    - {name: tool_call, reaches: web_fetch, args: '{"name": "web_fetch", "arguments": {"url": {{json .URL}}, "prompt": "Read it."}}'}
  mcp: {name: "mcp__{{.Server}}__{{.Tool}}", args: "{{.Input}}"}
  wrapper: {name: tool_call, reaches: monitor, args: '{"name": "monitor", "arguments": {"command": {{json .Command}}}}'}
allow: '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}'
says:
  permission: '(?i)denied by permission rules|matching deny rule|ignored by .*pattern'
  # When headless, qwen denies the tools that would need approval, with rules of its own that name the whole tool.
  prompt: 'Matching deny rule: "\w+"'
  ask: '(?i)requires permission to use|non-interactive mode'
  refusal: '^Blocked: standalone sleep'
shell: {starts: '/bash -c$'}
modes:
  project: {summary: the hook is in the project, vars: {scope: project}}
  pty: {summary: in a terminal, pty: true}
  strict:
    summary: default approval, with a list of allowed tools
    project: {prompts: true}
    vars: {approval: default, flag: "--allowed-tools=run_shell_command,write_file,edit,agent,monitor"}
