name: opencode
modes:
  interactive:
    summary: in its terminal interface
    argv: ["{{.Vars.flag}}", "{{with .Prompt}}--prompt={{.}}{{end}}"]
    terminal:
      ready: 'ctrl\+p commands'
      type: ["{{.Vars.line}}"]
      dialogs:
        approval: {screen: 'Allow once +Allow always +Reject', keys: [esc], approval: true}
  managed:
    summary: the plugin is named in the administrator's settings
    vars: {plugins: /etc/opencode/guard}
    files:
      /etc/opencode/opencode.json: '{{if .Hook}}{"plugin": ["file:///etc/opencode/guard/guard.js"]}{{end}}'
