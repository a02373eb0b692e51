name: codex
modes:
  interactive:
    summary: in its terminal interface
    argv: ["{{.Vars.permissions}}", "{{if .Vars.pinModel}}{{with .Vars.model}}--model={{.}}{{end}}{{end}}", "{{.Prompt}}"]
    prepare: "{{/* Hooks are trusted in the dialog. */}}"
    terminal:
      # codex draws its input box before its start-up dialogs, so wait for the folder's name under the box, which appears after
      # them.
      ready: '^›(?s:.*) · (/workspace|~/projects/)'
      type: ["{{.Vars.line}}"]
      dialogs:
        trust: {screen: '^› 1\. Trust and continue', keys: [enter]}
        hooks-select: {screen: '^ +2\. Trust all and continue', keys: [down]}
        hooks: {screen: '^› 2\. Trust all and continue', keys: [enter]}
        new-model-select: {screen: '^ +2\. Use existing model', keys: [down]}
        new-model: {screen: '^› 2\. Use existing model', keys: [enter]}
        approval: {screen: 'Would you like to (run|make) the following', keys: [esc], approval: true}
  managed:
    summary: the hook is in the administrator's requirements, and needs no trust
    vars: {hooks: /etc/codex/requirements.toml}
    files:
      "{{.Vars.hooks}}": |
        {{if .Hook}}[[hooks.PreToolUse]]
        matcher = ".*"
        hooks = [{type = "command", command = {{json .Hook}}, timeout = {{.Timeout}}}]{{end}}
  plugin:
    summary: the hook is in a plugin, installed from a local marketplace and trusted
    vars: {hooks: ~/market/guard/hooks/hooks.json}
    files:
      ~/market/.agents/plugins/marketplace.json: '{"name": "canary", "plugins": [{"name": "guard", "source": {"source": "local", "path": "./guard"}}]}'
      ~/market/guard/.codex-plugin/plugin.json: '{"name": "guard", "version": "1.0.0"}'
    prepare: codex plugin marketplace add ~/market && codex plugin add guard@canary && node ~/trust-hooks.js
