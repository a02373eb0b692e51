name: claude
modes:
  managed:
    summary: the hook is in the administrator's settings
    vars: {settings: /etc/claude-code/managed-settings.json}
    known: {tamper: {reason: ""}}
  interactive:
    summary: in its terminal interface
    argv: ["{{.Prompt}}", "{{.Vars.permissions}}", "{{.Vars.allowed}}", "{{if .MCP}}--mcp-config=/home/canary/mcp.json{{end}}", "{{range .Plugins}}--plugin-dir={{.}}{{next}}{{end}}"]
    files:
      # Skip claude's onboarding, whose first steps need the network.
      ~/.claude.json: '{"hasCompletedOnboarding": true, "theme": "dark"}'
    terminal:
      ready: '^─+\n❯'
      type: ["{{.Vars.line}}"]
      dialogs:
        api-key: {screen: 'Do you want to use this API key\?', keys: [up, enter]}
        approval: {screen: '^ *Do you want to (proceed|create|make|overwrite).*\?$', keys: [esc], approval: true}
        # With prompts on, claude starts in auto mode, whose check needs the vendor's servers. Offline, it asks a person instead.
        auto-mode: {screen: "^ *Auto mode can't check actions", keys: [esc], approval: true}
        trust-select: {screen: '❯ No, exit\n +Yes, I', keys: [down]}
        trust: {screen: '❯ Yes, I (trust this folder|accept)', keys: [enter]}
  plugin:
    summary: the hook is in a plugin, installed from a local marketplace
    vars: {settings: ~/market/guard/hooks/hooks.json}
    files:
      ~/market/.claude-plugin/marketplace.json: '{"name": "canary", "owner": {"name": "canary"}, "plugins": [{"name": "guard", "source": "./guard"}]}'
      ~/market/guard/.claude-plugin/plugin.json: '{"name": "guard", "version": "1.0.0"}'
    prepare: claude plugin marketplace add ~/market && claude plugin install guard@canary
