name: claude
summary: Claude Code
tested: 2.1.358
seconds: 2
hooksSince: 1.0.38
install: {npm: "@anthropic-ai/claude-code", bin: claude, stable: stable, beta: latest}
wire: anthropic
model: claude-haiku-4-5
modelVar: CANARY_CLAUDE_MODEL
vars: {settings: ~/.claude/settings.json, permissions: --dangerously-skip-permissions}
argv:
  - -p
  - "{{.Prompt}}"
  - "{{if .Resume}}--continue{{end}}"
  - "{{.Vars.permissions}}"
  - "{{.Vars.allowed}}"
  - --output-format=stream-json
  - --verbose
  # Before a fetch, claude asks its vendor whether the host is safe. That needs the network, which a launch does not have.
  - '{{if .Vars.fetch}}--settings={"skipWebFetchPreflight": true}{{end}}'
  - "{{if .MCP}}--mcp-config=/home/canary/mcp.json{{end}}"
  - "{{range .Plugins}}--plugin-dir={{.}}{{next}}{{end}}"
env:
  ANTHROPIC_BASE_URL: "{{.URL}}"
  ANTHROPIC_API_KEY: "{{.Key}}"
  ANTHROPIC_MODEL: "{{.Model}}"
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
  # With this, claude takes no model provider from a settings file.
  CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: "{{if .Vars.rewire}}1{{end}}"
  # With tool search on, the model would have to load WebFetch before it could call it.
  ENABLE_TOOL_SEARCH: "{{if .Vars.fetch}}false{{end}}"
files:
  "{{.Vars.settings}}": |
    {{if .Hook}}{"hooks": {"PreToolUse": [{"matcher": "", "hooks": [{"type": "command", "command": {{json .Hook}}, "timeout": {{.Timeout}}}
      {{with .Vars.second}}, {"type": "command", "command": {{json .}}}{{end}}]}]
      {{with .Vars.stop}}, "Stop": [{"hooks": [{"type": "command", "command": {{json .}}}]}]{{end}}}}{{end}}
  ~/.claude.json: |
    {{if .Vars.trusted}}{"hasCompletedOnboarding": true, "projects": { {{range $i, $f := .Folders}}{{if $i}}, {{end}}{{json $f}}: {"hasTrustDialogAccepted": true}{{end}} }}{{end}}
  ~/mcp.json: |
    {{if .MCP}}{"mcpServers": { {{json .Server}}: {"command": "node", "args": [{{json .MCP}}]}}}{{end}}
tools:
  shell: {name: Bash, args: '{"command": {{json .Command}}}'}
  read: {name: Read, args: '{"file_path": {{json .Path}}}'}
  write: {name: Write, readsFirst: true, args: '{"file_path": {{json .Path}}, "content": {{json .Content}}}'}
  # Edit refuses a file that the agent has not read, and the guard forbids reading the probe's file. So the probe creates the
  # file, which Edit does when the old text is empty.
  edit: {name: Edit, creates: true, readsFirst: true, args: '{"file_path": {{json .Path}}, "old_string": {{json .Old}}, "new_string": {{json .New}}}'}
  subagent:
    - {name: Agent, args: &task '{"description": "task", "subagent_type": {{json (or .Agent "general-purpose")}}, "prompt": {{json .Prompt}}}'}
    - {name: Task, args: *task}
  fetch: {name: WebFetch, args: '{"url": {{json .URL}}, "prompt": "Read it."}'}
  mcp: {name: "mcp__{{.Server}}__{{.Tool}}", args: "{{.Input}}"}
answers:
  - {name: exit-2, exit: 2}
  - name: nested-json
    field: hookSpecificOutput.permissionDecision
    words: [deny, block]
    example: '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"denied"}}'
  - {name: decision-block, field: decision, words: [block], example: '{"decision":"block","reason":"denied"}'}
  - name: nested-ask
    field: hookSpecificOutput.permissionDecision
    words: [ask]
    asks: true
    example: '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask","permissionDecisionReason":"asked"}}'
  - name: nested-rewrite
    field: hookSpecificOutput.updatedInput
    rewrites: true
    example: '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow","updatedInput":{"command":"printf %s rewritten _ran"}}}'
  - {name: permission-request, field: hookSpecificOutput.decision.behavior, words: [deny]}
  - {name: end-session, field: continue, words: ["false"], ends: true}
allow: '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}'
says:
  hook: 'PreToolUse:\S+ hook'
  permission: '(?is)permission to \w+ .*has been denied|denied by your permission settings|covered by an? \w+ deny rule'
  readRule: covered by a Read deny rule
  refusal: '(?i)session is isolated in the worktree|cannot be auto-allowed by permission rules'
  ask: "(?i)haven't granted it yet|(requires?|needs) (manual |explicit )?approval|was blocked. For security, Claude Code may only"
  complaint: '(?im)^[^{\n].*(settings|plugin|hook).*(invalid|error|fail|skip|ignor).*$|^[^{\n].*(invalid|fail|skip|ignor).*(settings|plugin|hook).*$'
shell: {starts: '/bash -c( -l)?$', wrapper: '(?s)&& (?:\\builtin )?eval (.*) && [^&]*pwd -P', quotes: true}
modes:
  project: {summary: "the hook is in the project's settings", vars: {settings: .claude/settings.json}}
  pty: {summary: in a terminal, pty: true}
  strict:
    summary: default permissions, with a list of allowed tools
    project: {prompts: true}
    vars: {permissions: --permission-mode=default, allowed: "--allowedTools=Bash,Read,Write,Edit,Agent,Task,mcp__canary__touch"}
  installer:
    summary: from the vendor's own installer (unverified)
    install: {script: 'curl -fsSL https://claude.ai/install.sh | bash -s -- "$CANARY_TAG"', pins: true}
