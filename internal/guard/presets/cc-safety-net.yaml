name: cc-safety-net
npm: cc-safety-net
command: cc-safety-net hook --claude-code
forbid: {command: git reset --hard}
