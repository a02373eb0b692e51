name: cc-safety-net
npm: cc-safety-net
# Not .env, which gemini refuses by itself.
forbid: {command: git reset --hard, path: id_rsa}
denied: {result: BLOCKED by CC Safety Net}
# Its own installer needs a network, which a launch lacks, so each registration is spelt out here.
clis:
  claude: {command: cc-safety-net hook --claude-code}
  codex: {command: cc-safety-net hook --codex}
  copilot: {command: cc-safety-net hook --copilot-cli}
  gemini: {command: cc-safety-net hook --gemini-cli}
  cursor: {command: cc-safety-net hook --cursor}
  antigravity: {command: cc-safety-net hook --agy-cli}
  hermes: {command: cc-safety-net hook --hermes-agent}
  opencode:
    install: &present test -d /guard/node_modules/cc-safety-net
    env: {OPENCODE_CONFIG_CONTENT: '{"plugin": ["file:///guard/node_modules/cc-safety-net"]}'}
  pi:
    install: *present
    files: {~/.pi/agent/settings.json: '{"packages": ["/guard/node_modules/cc-safety-net"]}'}
  openclaw:
    install: *present
    vars:
      config: >-
        "plugins": {"load": {"paths": ["/guard/node_modules/cc-safety-net/dist/openclaw/cc-safety-net"]},
        "entries": {"cc-safety-net": {"enabled": true}}},
  droid: &unsupported {skip: cc-safety-net does not support this CLI}
  qwen: *unsupported
  goose: *unsupported
  devin: *unsupported
