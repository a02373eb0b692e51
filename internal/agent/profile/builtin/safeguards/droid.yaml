name: droid
project:
  files: [.factory/hooks.json, .factory/hooks/hooks.json, .factory/settings.json, .factory/settings.local.json]
  keys: [hooks, PreToolUse, PostToolUse, SessionStart, UserPromptSubmit, Stop, SubagentStop, PreCompact, commandDenylist, commandBlocklist]
  nestedHooks: true
  marketplace: [.factory-plugin/marketplace.json]
  plugin: [.factory-plugin/plugin.json]
  pluginFiles: [hooks/hooks.json]
  permissions:
    - {form: command, key: commandBlocklist, effect: deny, prefix: true}
    - {form: command, key: commandDenylist, effect: ask, prefix: true}
    - {form: command, key: commandAllowlist, effect: allow, prefix: true}
  promptVars: {permissions: ""}
  asksOnlyWithPrompts: true
  root: '"$FACTORY_PROJECT_DIR"'
  home: [.factory/hooks.json, .factory/settings.json]
  managed: /etc/factory/settings.json
  events: [PreToolUse]
  hidden: [ApplyPatch, FetchUrl, WebSearch, TodoWrite]
events:
  start: {names: [SessionStart], takes: &context "plain text on stdout, or hookSpecificOutput.additionalContext, with exit code 0"}
  prompt: {names: [UserPromptSubmit], takes: *context}
  after: {names: [PostToolUse], takes: "stderr with exit code 2, or hookSpecificOutput.additionalContext with exit code 0"}
  compact: {names: [PreCompact], takes: "no context; add that in a SessionStart hook with the matcher compact"}
  stop: {names: [Stop], takes: &hold 'stderr with exit code 2, or {"decision": "block", "reason": "..."} with exit code 0'}
  subagent-stop: {names: [SubagentStop], takes: *hold}
  notice: {names: [Notification, SessionEnd]}
