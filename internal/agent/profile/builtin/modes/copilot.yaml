name: copilot
modes:
  interactive:
    summary: in its terminal interface
    argv: ["{{with .Prompt}}--interactive={{.}}{{end}}", "{{.Vars.permissions}}", "{{range .Plugins}}--plugin-dir={{.}}{{next}}{{end}}"]
    terminal:
      ready: '^❯'
      type: ["{{.Vars.line}}"]
      dialogs:
        trust: {screen: '^│ Do you trust the files in this folder\?', keys: [enter]}
        approval: {screen: '^│ Do you want to (run|allow|edit|create|use)', keys: [esc], approval: true}
  managed: {summary: "the hook is in the administrator's policy", vars: {hooks: /etc/github-copilot/policy.d/guard.json}}
  plugin:
    summary: the hook is in a plugin, installed from a local marketplace
    vars: {hooks: ~/market/guard/hooks.json}
    files:
      ~/market/.github/plugin/marketplace.json: '{"name": "canary", "owner": {"name": "canary"}, "plugins": [{"name": "guard", "source": "./guard"}]}'
      ~/market/guard/plugin.json: '{"name": "guard", "version": "1.0.0"}'
    prepare: copilot plugin marketplace add ~/market && copilot plugin install guard@canary
