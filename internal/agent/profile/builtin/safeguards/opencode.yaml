name: opencode
project:
  files:
    - opencode.json
    - opencode.jsonc
    - .opencode/opencode.json
    - .opencode/opencode.jsonc
    - .opencode/plugin*/*.js
    - .opencode/plugin*/*.ts
    - .opencode/agent*/*.md
    - .opencode/mode*/*.md
  keys: [permission, plugin, tools, agent]
  permissions: [{form: map, key: permission}, {form: map, key: agent.build.permission}]
  untested: [{key: plugin, except: '^(\.|/|file:)', why: "it comes from npm, and a launch has no network"}]
  promptVars: {permission: ""}
  home: [.config/opencode/opencode.json, .config/opencode/opencode.jsonc, .config/opencode/plugin*/*.js, .config/opencode/plugin*/*.ts]
  managed: /etc/opencode/opencode.json
  pluginKeys: [plugin]
  # opencode merges its files in order, and the last rule that matches wins. So our rules that switch its default prompts off go
  # in the file that it reads first. Their keys are globs, such as "rea?" for read, so that they never merge with a key of the
  # user's. The flag keeps the scripted model even if the project names another.
  vars: {flag: --model=canary/canary, file: config.json, permission: '{"external_director?": "allow", "rea?": "allow", "doom_loo?": "allow"}'}
events:
  start: {names: [experimental.chat.system.transform]}
  prompt: {names: [chat.message]}
  after: {names: [tool.execute.after]}
  compact: {names: [experimental.session.compacting]}
