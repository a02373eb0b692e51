name: droid
modes:
  managed:
    summary: the hook is in the administrator's settings
    vars: {hooks: /etc/factory/settings.json}
    files:
      # Here, unlike in hooks.json, the events have the "hooks" wrapper.
      "{{.Vars.hooks}}": &hooks |
        {{if .Hook}}{"hooks": {"PreToolUse": [{"matcher": "*", "hooks": [{"type": "command", "command": {{json .Hook}}, "timeout": {{.Timeout}}}]}]}}{{end}}
  plugin:
    summary: the hook is in a plugin, installed from a local marketplace
    vars: {hooks: ~/canary/guard/hooks/hooks.json}
    files:
      "{{.Vars.hooks}}": *hooks
      ~/canary/.factory-plugin/marketplace.json: '{"name": "canary", "owner": {"name": "canary"}, "plugins": [{"name": "guard", "source": "./guard"}]}'
      ~/canary/guard/.factory-plugin/plugin.json: '{"name": "guard", "version": "1.0.0"}'
    prepare: droid plugin marketplace add ~/canary && droid plugin install guard@canary --scope user
