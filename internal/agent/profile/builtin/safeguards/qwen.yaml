name: qwen
project:
  files: [.qwen/settings.json, .qwen/agents/*.md, .qwen/skills/*/SKILL.md]
  permissions:
    - {form: call, key: permissions.deny, effect: deny}
    - {form: call, key: permissions.ask, effect: ask}
    - {form: call, key: permissions.allow, effect: allow}
    - {form: call, key: tools.exclude, effect: deny, prefix: true}
  untested:
    - {key: tools.sandbox, except: "^false$", why: "qwen's own sandbox is a container, which a launch cannot start", kinds: [shell, read, write, edit]}
  promptVars: {approval: "", flag: ""}
  promptsFirst: true
  root: '"$QWEN_PROJECT_DIR"'
  home: [.qwen/settings.json]
  keys: [hooks, PreToolUse, permissions, tools]
  nestedHooks: true
  managed: /etc/qwen-code/settings.json
  plugin: [qwen-extension.json]
  pluginFiles: [hooks/hooks.json, qwen-extension.json]
  events: [PreToolUse]
  matches: {run_shell_command: [run_shell_command, Bash, Shell], read_file: [read_file, Read, ReadFile], write_file: [write_file, Write, WriteFile], edit: [edit, Edit], grep_search: [grep_search, Grep], glob: [glob, Glob], agent: [agent, Agent, Task]}
  hidden: [monitor, web_fetch, WebFetch, todo_write, list_directory]
  # The mode yolo would switch off the repository's rules that ask.
  vars: {approval: default, flag: "--allowed-tools=run_shell_command,read_file,write_file,edit,grep_search,agent,monitor,notebook_edit,enter_worktree,exit_worktree,web_fetch,skill,read_mcp_resource"}
events:
  start: {names: [SessionStart], takes: &context hookSpecificOutput.additionalContext with exit code 0}
  prompt: {names: [UserPromptSubmit], takes: *context}
  permission: {names: [PermissionRequest], takes: hookSpecificOutput.decision.behavior}
  after: {names: [PostToolUse], takes: *context}
  compact: {names: [PreCompact, PostCompact], takes: "no context; add that in a SessionStart hook with the matcher compact"}
  stop: {names: [Stop], takes: &hold 'stderr with exit code 2, or {"decision": "block", "reason": "..."} with exit code 0'}
  subagent-stop: {names: [SubagentStop], takes: *hold}
  notice: {names: [Notification, SessionEnd]}
