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
