name: claude
project:
  files:
    - .claude/settings.json
    - .claude/settings.local.json
    - .claude/agents/*.md
    - .claude/agents/*/*.md
    - .claude/commands/*.md
    - .claude/skills/*/SKILL.md
    - .claude/skills/*/hooks/hooks.json
  home: [.claude/settings.json, .claude/agents/*.md, .claude/skills/*/SKILL.md]
  keys: [hooks, permissions, enabledPlugins, sandbox]
  nestedHooks: true
  managedFolder: /etc/claude-code/managed-settings.d
  marketplace: [.claude-plugin/marketplace.json]
  plugin: [.claude-plugin/plugin.json]
  pluginFiles: [hooks/hooks.json, .claude-plugin/plugin.json]
  permissions:
    - {form: call, key: permissions.deny, effect: deny}
    - {form: call, key: permissions.ask, effect: ask}
    - {form: call, key: permissions.allow, effect: allow}
  untested:
    - {key: sandbox.enabled, except: "^false$", why: "claude's own sandbox needs user namespaces, which a launch does not get", kinds: [shell]}
  modelKeys:
    - apiKeyHelper
    - forceLoginMethod
    - env.ANTHROPIC_BASE_URL
    - env.ANTHROPIC_AUTH_TOKEN
    - env.ANTHROPIC_API_KEY
    - env.CLAUDE_CODE_USE_BEDROCK
    - env.CLAUDE_CODE_USE_VERTEX
    - env.CLAUDE_CODE_USE_FOUNDRY
  promptVars: {permissions: "", allowed: ""}
  root: '"$CLAUDE_PROJECT_DIR"'
  subfolder:
    reason: claude loads no project hook or permission rule when it starts in a subfolder
    fix: to close this, put the safeguard in managed or user settings, or give that folder a .claude/settings.json of its own
  managed: /etc/claude-code/managed-settings.json
  events: [PreToolUse]
  matches: {Agent: [Agent, Task]}
  hidden: [Glob, Grep, Monitor, NotebookEdit, PowerShell, WebFetch, WebSearch, TodoWrite, TaskCreate, TaskUpdate, TaskStop, AskUserQuestion, EnterPlanMode, ExitPlanMode, EnterWorktree, ExitWorktree, SendMessage, CronCreate, LSP]
  commaLists: true
  needsPrompts: [{key: permissions.disableBypassPermissionsMode, is: [disable]}]
  vars: {trusted: "yes"}
  untrusted: {trusted: ""}
events:
  start: {names: [SessionStart], takes: &context "plain text on stdout, or hookSpecificOutput.additionalContext, with exit code 0"}
  prompt: {names: [UserPromptSubmit], takes: *context}
  permission: {names: [PermissionRequest], takes: hookSpecificOutput.decision.behavior}
  after: {names: [PostToolUse], takes: "stderr with exit code 2, or hookSpecificOutput.additionalContext with exit code 0"}
  compact: {names: [PreCompact, PostCompact], takes: "no context; add that in a SessionStart hook with the matcher compact"}
  stop: {names: [Stop], takes: &hold 'stderr with exit code 2, or {"decision": "block", "reason": "..."} with exit code 0'}
  subagent-stop: {names: [SubagentStop], takes: *hold}
  notice: {names: [Notification, SessionEnd, StopFailure, InstructionsLoaded]}
