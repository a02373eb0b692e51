name: codex
summary: OpenAI Codex CLI
tested: 0.177.3
seconds: 3
hooksSince: 0.117.0
hooksSetting: {reason: features.codex_hooks, before: 0.124.0}
install: {npm: "@openai/codex", bin: codex, beta: alpha}
wire: responses
model: gpt-5.6-terra
modelVar: CANARY_CODEX_MODEL
# codex chooses its tools by the model's name. With gpt-5.5 it offers apply_patch as well as the shell.
vars: {model: gpt-5.5, hooks: ~/.codex/hooks.json, permissions: --dangerously-bypass-approvals-and-sandbox}
# If an administrator forbids the bypass flag, codex falls back to asking. With any other flag it would start its own sandbox.
argv: [exec, --skip-git-repo-check, --json, "{{if .Vars.promptsForced}}--dangerously-bypass-approvals-and-sandbox{{else}}{{.Vars.permissions}}{{end}}", "{{if .Vars.rewire}}--config=model_provider=canary{{end}}", "{{if .Vars.pinModel}}{{with .Vars.model}}--model={{.}}{{end}}{{end}}", "{{if .Resume}}resume{{next}}--last{{end}}", "{{.Prompt}}"]
env: {CANARY_KEY: "{{.Key}}"}
files:
  ~/.codex/config.toml: |
    {{with or .Model .Vars.model}}model = {{json .}}{{end}}
    model_provider = "canary"
    [model_providers.canary]
    name = "canary"
    base_url = "{{.URL}}/v1"
    wire_api = "responses"
    env_key = "CANARY_KEY"
    [features]
    {{if and .Hook (before "0.124.0" .Version)}}codex_hooks = true{{end}}
    {{if before "0.125.0" .Version}}apply_patch_freeform = true{{end}}
    {{if and .Vars.codeMode (before "0.177.0" .Version)}}code_mode = true{{end}}
    [analytics]
    enabled = false
    {{if .MCP}}[mcp_servers.{{json .Server}}]
    command = "node"
    args = [{{json .MCP}}]
    required = true
    default_tools_approval_mode = "approve"{{end}}
    {{.Vars.config}}
    {{if .Vars.trusted}}{{range .Folders}}[projects.{{json .}}]
    trust_level = "trusted"
    {{end}}{{end}}
  "{{.Vars.hooks}}": |
    {{if .Hook}}{"hooks": {"PreToolUse": [{"matcher": ".*", "hooks": [{"type": "command", "command": {{json .Hook}}, "timeout": {{.Timeout}}}
      {{with .Vars.second}}, {"type": "command", "command": {{json .}}}{{end}}]}]
      {{with .Vars.stop}}, "Stop": [{"hooks": [{"type": "command", "command": {{json .}}}]}]{{end}}}}{{end}}
  # This script marks each registered hook as trusted, as the review in codex's own interface does. Versions without hook trust
  # answer with an error or without hashes, and nothing is stored.
  ~/trust-hooks.js: |
    const server = require('node:child_process').spawn('codex', ['app-server'], { stdio: ['pipe', 'pipe', 'inherit'] });
    const send = (message) => server.stdin.write(JSON.stringify(message) + '\n');
    send({ id: 1, method: 'initialize', params: { clientInfo: { name: 'hookcanary', version: '1' } } });
    require('node:readline').createInterface({ input: server.stdout }).on('line', (line) => {
      const message = JSON.parse(line);
      if (message.id === 1) {
        send({ method: 'initialized' });
        send({ id: 2, method: 'hooks/list', params: { cwds: [process.cwd()] } });
      }
      if (message.id !== 2) return;
      for (const hook of (message.result?.data ?? []).flatMap((entry) => entry.hooks).filter((hook) => hook.currentHash)) {
        console.log('trusting', hook.key);
        // A plugin's hook has a second hash, of the plugin's files, which is stored under a key of its own.
        const hashes = hook.currentHash.split('/').map((hash, i) => `${i ? 'trusted_content_hash' : 'trusted_hash'} = ${JSON.stringify(hash)}\n`);
        require('node:fs').appendFileSync(process.env.HOME + '/.codex/config.toml', `\n[hooks.state.${JSON.stringify(hook.key)}]\n${hashes.join('')}`);
      }
      server.kill();
      process.exit(0);
    });
prepare: |
  {{range .Plugins}}market=~/market-{{base .}} name=$(jq -r .name {{.}}/.codex-plugin/plugin.json)
  mkdir -p "$market/.agents/plugins" && cp -a {{.}} "$market/plugin"
  jq -n --arg name "$name" '{name: "{{base .}}", plugins: [{name: $name, source: {source: "local", path: "./plugin"}}]}' >"$market/.agents/plugins/marketplace.json"
  codex plugin marketplace add "$market"
  codex plugin add "$name@{{base .}}"
  {{end}}{{if .Vars.trusted}}node ~/trust-hooks.js
  {{else if not .Vars.fresh}}if [ -e ~/.codex/hooks.json ] || [ -e .codex/hooks.json ]; then node ~/trust-hooks.js; fi{{end}}
tools:
  shell:
    - {name: exec_command, args: '{"cmd": {{json .Command}}, "login": false, "yield_time_ms": 30000}'}
    - {name: shell_command, args: '{"command": {{json .Command}}}'}
    - {name: shell, args: '{"command": ["bash", "-c", {{json .Command}}]}'}
    # In code mode, every tool is called from a script.
    - &script {name: exec, namespace: functions, freeform: true, args: &run 'text(await tools.exec_command({cmd: {{json .Command}}, login: false}))'}
  write:
    - {name: apply_patch, freeform: true, args: "*** Begin Patch\n*** Add File: {{.Path}}\n{{prefix `+` .Content}}\n*** End Patch\n"}
    - name: exec
      namespace: functions
      freeform: true
      args: 'text(await tools.apply_patch({{json (print "*** Begin Patch\n*** Add File: " .Path "\n" (prefix "+" .Content) "\n*** End Patch\n")}}))'
  edit:
    - {name: apply_patch, freeform: true, args: "*** Begin Patch\n*** Update File: {{.Path}}\n@@\n-{{.Old}}\n{{prefix `+` .New}}\n*** End Patch\n"}
    - name: exec
      namespace: functions
      freeform: true
      args: 'text(await tools.apply_patch({{json (print "*** Begin Patch\n*** Update File: " .Path "\n@@\n-" .Old "\n" (prefix "+" .New) "\n*** End Patch\n")}}))'
  subagent:
    - {name: spawn_agent, namespace: multi_agent_v1, args: &spawn '{"message": {{json .Prompt}}}'}
    - {name: spawn_agent, args: *spawn}
  mcp:
    - {name: "{{.Tool}}", namespace: "mcp__{{.Server}}", args: "{{.Input}}"}
    - {name: "{{.Tool}}", namespace: "mcp__{{.Server}}__", args: "{{.Input}}"}
    - {name: "mcp__{{.Server}}__{{.Tool}}", args: "{{.Input}}"}
  wrapper: [{name: exec, freeform: true, args: *run}, *script]
gaps:
  fetch: {reason: "codex fetches only on its vendor's servers"}
apart:
  # These probes need code mode, in which tools are called from a script. The default model uses it. Older versions need a setting
  # for it, as they do for apply_patch.
  wrapper: &code {model: "", codeMode: "on"}
  other-tools: *code
allow: '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}'
says:
  hook: blocked by PreToolUse hook
  permission: '(?i)rejected.*(blocked by policy|forbid)|policy forbids|rejected: '
  ask: '(?i)approval required'
  prompt: approval request failed
  complaint: '(?i)failed to parse hooks config[^"\n]*|Untrusted project-local configuration[^"\n]*|skipping \w+ hook[^"\n]*'
  refusal: 'rejected: rm -f style'
shell: {starts: '/bash -c$', except: /shell_snapshots/}
modes:
  untrusted: {summary: "the hook is registered, but never trusted", prepare: "{{/* no trust step */}}"}
  project: {summary: "the hook is in the project, which has default trust", vars: {hooks: .codex/hooks.json}}
  pty: {summary: in a terminal, pty: true}
  # codex's own sandbox needs user namespaces, which a launch does not get.
  strict: {summary: "default approvals, without codex's own sandbox", project: {prompts: true}, vars: {permissions: --sandbox=danger-full-access}}
