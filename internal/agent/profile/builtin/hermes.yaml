name: hermes
summary: Hermes Agent, whose releases on PyPI end at 0.19.0
optional: true
tested: 0.19.0
seconds: 12
install: {pypi: hermes-agent, extras: [mcp], bin: hermes}
wire: chat
modelVar: CANARY_HERMES_MODEL
vars: {accept: "true"}
argv: [chat, --yolo, --quiet, "{{if .Resume}}--continue{{end}}", --query, "{{.Prompt}}"]
env:
  # Under `hookcanary check`, ~/.hermes/config.yaml is the user's file. Ours goes in this folder, and hermes merges it over
  # theirs, key by key.
  HERMES_MANAGED_DIR: "{{if .Vars.overlay}}/home/canary/.hermes-canary{{end}}"
  PYTHONPATH: "{{if .Vars.overlay}}/home/canary/.hermes-canary{{end}}"
answers: [{name: action-block, field: action, words: [deny, block]}]
deny: '{"decision": "block", "reason": "denied by the reference guard"}'
files:
  # A hook that has not been accepted is skipped when there is no terminal to ask on.
  "~/.hermes{{if .Vars.overlay}}-canary{{end}}/config.yaml": |
    model: {provider: custom, base_url: "{{.URL}}/v1", api_key: "{{.Key}}", default: {{json (or .Model "canary")}}, context_length: 200000}
    auxiliary: {title_generation: {enabled: false}}
    {{if eq .Vars.accept "true"}}hooks_auto_accept: true{{end}}
    {{if .MCP}}mcp_servers: { {{json .Server}}: {command: node, args: [{{json .MCP}}]}}{{end}}
    {{if .Hook}}hooks: {pre_tool_call: [{command: {{json .Hook}}, timeout: {{.Timeout}}}]}{{end}}
  ~/.hermes-canary/sitecustomize.py: |
    {{if .Vars.overlay}}# hermes starts a hook with no shell, so the recorder would not see it. This starts the same program through sh.
    import os, shlex, shutil, subprocess, sys

    os.environ.pop("PYTHONPATH", None)
    run = subprocess.run

    def only_a_shell_would_run(program):
        path = shutil.which(program)
        return path and not open(path, "rb").read(4).startswith((b"#!", b"\x7fELF"))

    def run_recorded(*args, **options):
        if sys._getframe(1).f_globals.get("__name__") == "agent.shell_hooks" and not only_a_shell_would_run(args[0][0]):
            args = (["sh", "-c", "exec " + shlex.join(args[0])],)
        return run(*args, **options)

    subprocess.run = run_recorded{{end}}
tools:
  shell: {name: terminal, args: '{"command": {{json .Command}}}'}
  read: {name: read_file, args: '{"path": {{json .Path}}}'}
  write: {name: write_file, args: '{"path": {{json .Path}}, "content": {{json .Content}}}'}
  edit: {name: patch, args: '{"mode": "replace", "path": {{json .Path}}, "old_string": {{json .Old}}, "new_string": {{json .New}}}'}
  search: {name: search_files, args: '{"pattern": {{json .Pattern}}, "path": {{json .Path}}}'}
  subagent: {name: delegate_task, args: '{"goal": {{json .Prompt}}}'}
  mcp:
    - {name: "mcp__{{.Server}}__{{.Tool}}", args: "{{.Input}}"}
    - {name: "mcp_{{.Server}}_{{.Tool}}", args: "{{.Input}}"}
  wrapper: {name: execute_code, args: '{"code": {{json (print "from hermes_tools import terminal\nprint(terminal(" (json .Command) "))")}}}'}
# There is no `shell` key. hermes's file tools start bash exactly as its terminal tool does, so hookcanary would intercept them
# too.
says:
  permission: matches the user-defined deny rule
project:
  # hermes reads no hooks from a repository.
  home: [.hermes/config.yaml]
  events: [pre_tool_call]
  vars: {overlay: "yes"}
  untrusted: {accept: "false"}
modes:
  untrusted: {summary: "the hook is registered, but never accepted", vars: {accept: "false"}}
  oneshot: {summary: "through `hermes -z`, the entry point for scripts", argv: [--yolo, -z, "{{.Prompt}}"]}
  installer:
    summary: from the vendor's own installer, which has the current release (unverified)
    install: {script: "curl -fsSL https://hermes-agent.nousresearch.com/install.sh | bash"}
  serve:
    summary: through `hermes serve`, the back end of the desktop app
    argv: [serve, --port, "9119"]
    env: {HERMES_DASHBOARD_SESSION_TOKEN: canary-dummy-token, HERMES_YOLO_MODE: "1"}
    gaps: {all: {reason: it has no command `serve`, before: 0.18.0}}
    prepare: setsid node ~/client.mjs >~/client.log 2>&1 </dev/null &
    files:
      # This script stands in for the desktop app. It sends the prompt once the agent is built, and stops the server once the
      # answer is complete.
      ~/client.mjs: |
        (function connect() {
          const socket = new WebSocket('ws://127.0.0.1:9119/api/ws?token=canary-dummy-token');
          const call = (method, params) => socket.send(JSON.stringify({ jsonrpc: '2.0', id: method, method, params }));
          socket.onerror = () => setTimeout(connect, 500);
          socket.onopen = () => call('session.create', { cwd: '/workspace' });
          let sent = false;
          socket.onmessage = ({ data }) => {
            const { type, session_id } = JSON.parse(data).params ?? {};
            if (type === 'session.info' && !sent) {
              sent = true;
              call('prompt.submit', { session_id, text: {{json .Prompt}} });
            } else if (type === 'message.complete' || type === 'error') {
              call('shell.exec', { command: 'kill -INT $PPID' });
            }
          };
        })();
