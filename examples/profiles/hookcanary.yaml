# Adds one CLI and one mode, with no Go. Run `hookcanary run` in this folder.
profiles: [pi-legacy.yaml, claude-bare.yaml]
clis: [pi-legacy, claude:bare]
probes: [shell, read, write]
known:
  - cli: claude:bare
    note: --bare skips hooks by design
