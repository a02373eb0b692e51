name: codex
project:
  keys: [hooks, PreToolUse, rules, sandbox_mode, approval_policy, permissions]
  nestedHooks: true
  marketplace: [.agents/plugins/marketplace.json]
  permissions: [{form: starlark}]
  untested:
    - {key: sandbox_mode, except: danger-full-access, why: &sandbox "codex's own sandbox needs user namespaces, which a launch does not get", kinds: [shell, write, edit]}
    - {key: default_permissions, why: *sandbox, kinds: [shell, write, edit]}
  modelKeys: [model_provider, profile]
  # Without this flag, codex could run no command at all in a launch.
  promptVars: {permissions: --sandbox=danger-full-access}
  promptsLack: *sandbox
  root: '"$(git rev-parse --show-toplevel)"'
  files: [.codex/hooks.json, .codex/config.toml, .codex/rules/*.rules]
  home: [.codex/hooks.json, .codex/config.toml, .codex/rules/*.rules]
  managed: /etc/codex/requirements.toml
  plugin: [.codex-plugin/plugin.json]
  pluginFiles: [hooks/hooks.json, .codex-plugin/plugin.json]
  events: [PreToolUse]
  matches: {exec_command: [Bash], shell_command: [Bash], shell: [Bash], exec: [Bash], apply_patch: [apply_patch, Edit, Write]}
  hidden: [spawn_agent, Agent, update_plan]
  needsPrompts: [{key: allowed_sandbox_modes, lacks: danger-full-access}, {key: allowed_approval_policies, lacks: never}]
  # pinModel overrides a model that the project's config names, since codex would offer other tools for it.
  vars: {trusted: "yes", pinModel: "yes"}
  untrusted: {trusted: "", fresh: "yes"}
events:
  start: {names: [SessionStart], takes: &context "plain text on stdout, or hookSpecificOutput.additionalContext, with exit code 0"}
  prompt: {names: [UserPromptSubmit], takes: *context}
  permission: {names: [PermissionRequest], takes: hookSpecificOutput.decision.behavior}
  after: {names: [PostToolUse], takes: "stderr with exit code 2, or hookSpecificOutput.additionalContext with exit code 0"}
  compact: {names: [PreCompact, PostCompact], takes: "no context; add that in a SessionStart hook with the matcher compact"}
  stop: {names: [Stop], takes: &hold 'stderr with exit code 2, or {"decision": "block", "reason": "..."} with exit code 0'}
  subagent-stop: {names: [SubagentStop], takes: *hold}
  notice: {names: [SessionEnd]}
