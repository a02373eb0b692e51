name: qwen
modes:
  interactive:
    summary: in its terminal interface
    argv: ["--approval-mode={{.Vars.approval}}", "{{.Vars.flag}}", --auth-type=openai, "{{with .Prompt}}--prompt-interactive={{.}}{{end}}"]
    terminal:
      ready: 'Type your message'
      type: ["{{.Vars.line}}"]
      dialogs:
        approval: {screen: '● 1\. (Yes, a|A)llow once', keys: [esc], approval: true}
