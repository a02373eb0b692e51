name: codex
modes:
  interactive:
    summary: in its terminal interface
    argv: ["{{.Vars.permissions}}", "{{if .Vars.pinModel}}{{with .Vars.model}}--model={{.}}{{end}}{{end}}", "{{.Prompt}}"]
    prepare: "{{/* Hooks are trusted in the dialog. */}}"
    terminal:
      ready: '^›'
      type: ["{{.Vars.line}}"]
      dialogs:
        trust: {screen: '^› 1\. Trust and continue', keys: [enter]}
        hooks: {screen: '^ +2\. Trust all and continue', keys: [down]}
        hooks2: {screen: '^› 2\. Trust all and continue', keys: [enter]}
        approval: {screen: 'Would you like to (run|make) the following', keys: [esc], approval: true}
