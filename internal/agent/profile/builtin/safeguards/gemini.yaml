name: gemini
project:
  keys: [hooks, BeforeTool, tools, rule, policyPaths]
  nestedHooks: true
  fileKeys: [policyPaths]
  managedFolder: /etc/gemini-cli/policies
  permissions: [{form: policy, key: rule}, {form: call, key: tools.exclude, effect: deny, prefix: true}, {form: call, key: tools.allowed, effect: allow, prefix: true}]
  untested:
    - {key: tools.sandbox, except: "^false$", why: "gemini's own sandbox is a container, which a launch cannot start", kinds: [shell, read, write, edit]}
  modelKeys: [security.auth.selectedType]
  promptVars: {approval: ""}
  # When headless, gemini removes the tools that would need approval, so tries with prompts on use the interactive interface.
  promptsMode: interactive
  # gemini replaces this variable with the quoted path before the shell sees the command.
  root: $GEMINI_PROJECT_DIR
  files: [.gemini/settings.json, .gemini/policies/*.toml]
  home: [.gemini/settings.json, .gemini/policies/*.toml]
  managed: /etc/gemini-cli/settings.json
  plugin: [gemini-extension.json]
  pluginFiles: [hooks/hooks.json, policies/*.toml]
  events: [BeforeTool]
  hidden: [read_many_files, save_memory, ask_user, exit_plan_mode]
  needsPrompts: [{key: security.disableYoloMode, is: ["true"]}, {key: admin.secureModeEnabled, is: ["true"]}]
  untrusted: {trust: "", flag: --skip-trust}
events:
  start: {names: [SessionStart], takes: &context hookSpecificOutput.additionalContext with exit code 0}
  prompt: {names: [BeforeAgent], takes: *context}
  after: {names: [AfterTool], takes: "stderr with exit code 2, or hookSpecificOutput.additionalContext with exit code 0"}
  compact: {names: [PreCompress], takes: no context}
  stop: {names: [AfterAgent], takes: 'stderr with exit code 2, or {"decision": "deny", "reason": "..."} with exit code 0'}
  notice: {names: [Notification, SessionEnd]}
