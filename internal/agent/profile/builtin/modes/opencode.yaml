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
