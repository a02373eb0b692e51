# A file that names a built-in profile changes only what it sets.
name: claude
modes:
  bare:
    summary: with --bare, as scripts often start it
    argv: [--bare, -p, "{{.Prompt}}", --dangerously-skip-permissions]
    gaps:
      write: {reason: --bare has no Write tool}
