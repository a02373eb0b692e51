name: claude
modes:
  managed: {summary: "the hook is in the administrator's settings", vars: {settings: /etc/claude-code/managed-settings.json}}
