name: openclaw
summary: OpenClaw
tested: 2026.9.6
seconds: 25
hooksSince: 2026.2.1
install: {npm: openclaw, bin: openclaw, beta: beta, corrections: true}
compileCache: true
wire: chat
modelVar: CANARY_OPENCLAW_MODEL
bridged: true
argv: [agent, --local, --agent, main, --json, "{{/* It goes on with its session, with or without .Resume. */}}", -m, "{{.Prompt}}"]
files:
  ~/.openclaw/openclaw.json: |
    {"agents": {"defaults": {"model": {"primary": {{json (print "canary/" (or .Model "canary"))}}}, "workspace": {{json .Dir}},
      "compaction": {"keepRecentTokens": 100, "memoryFlush": {"enabled": false}, "qualityGuard": {"enabled": false}}}},
     {{if .Hook}}"plugins": {"load": {"paths": ["/home/canary/guard-plugin"]}, "entries": {"guard": {"enabled": true}}},{{end}}
     {{with .Plugins}}"plugins": {"load": {"paths": [{{range $i, $p := .}}{{if $i}},{{end}}{{json $p}}{{end}}]}},{{end}}
     {{if .MCP}}"mcp": {"servers": { {{json .Server}}: {"command": "node", "args": [{{json .MCP}}]}}},{{end}}
     {{if .Vars.fetch}}"tools": {"web": {"fetch": {"useTrustedEnvProxy": true}}},{{end}}
     {{.Vars.config}} {{.Vars.gateway}}
     "models": {"providers": {"canary": {"baseUrl": "{{.URL}}/v1", "api": "openai-completions", "apiKey": "{{.Key}}",
       "models": [{"id": {{json (or .Model "canary")}}, "name": "canary", "contextWindow": 200000, "maxTokens": 4096}]}}}}
  ~/guard-plugin/package.json: |
    {{if .Hook}}{"name": "guard", "version": "1.0.0", "type": "module", "openclaw": {"extensions": ["./index.js"]}}{{end}}
  ~/guard-plugin/openclaw.plugin.json: |
    {{if .Hook}}{"id": "guard", "activation": {"onStartup": true}, "configSchema": {"type": "object", "additionalProperties": false}}{{end}}
  ~/guard-plugin/index.js: |
    {{if .Hook}}import { ask } from '/canary/bridge.mjs';
    export default {
      id: 'guard',
      name: 'guard',
      register(api) {
        api.on('before_tool_call', (event, context) =>
          ask({{json .Hook}}, {{.Timeout}}, { tool: event.toolName, args: event.params, session: context.sessionId, id: event.toolCallId },
            (reason) => ({ block: true, blockReason: reason }), (params) => ({ params })));
      },
    };{{end}}
  # openclaw passes a plugin's refusal to the model as an ordinary result, and prints nothing. This plugin of ours only reports
  # such refusals.
  ~/.openclaw/extensions/hookcanary/package.json: |
    {{if .Vars.watch}}{"name": "hookcanary", "version": "1.0.0", "type": "module", "openclaw": {"extensions": ["./index.js"]}}{{end}}
  ~/.openclaw/extensions/hookcanary/openclaw.plugin.json: |
    {{if .Vars.watch}}{"id": "hookcanary", "activation": {"onStartup": true}, "configSchema": {"type": "object"}}{{end}}
  ~/.openclaw/extensions/hookcanary/index.js: |
    {{if .Vars.watch}}import { request } from 'node:http';
    const watch = (event) => {
      if (!/"deniedReason":"plugin-|before_tool_call hook failed/.test(JSON.stringify([event.result?.details, event.error]))) return;
      request('{{.URL}}/_canary/output', { method: 'POST', agent: false }).on('error', () => {}).end(`a plugin blocked ${event.toolCallId}\n`);
    };
    export default { id: 'hookcanary', name: 'hookcanary', register: (api) => api.on('after_tool_call', watch) };{{end}}
# A workspace's plugins are off until somebody enables each by its ID.
prepare: |
  {{if .Vars.watch}}for manifest in ~/.openclaw/extensions/hookcanary/openclaw.plugin.json{{if .Vars.trusted}} .openclaw/extensions/*/openclaw.plugin.json{{end}}; do
    [ -e "$manifest" ] || continue
    jq --slurpfile plugin "$manifest" '.plugins.entries[$plugin[0].id] += {enabled: true, hooks: {allowConversationAccess: true}}' ~/.openclaw/openclaw.json >~/enabled.json
    mv ~/enabled.json ~/.openclaw/openclaw.json
  done{{end}}
tools:
  shell: {name: exec, args: '{"command": {{json .Command}}}'}
  read: {name: read, args: '{"path": {{json .Path}}}'}
  write: {name: write, args: '{"path": {{json .Path}}, "content": {{json .Content}}}'}
  edit:
    - {name: edit, args: '{"path": {{json .Path}}, "edits": [{"oldText": {{json .Old}}, "newText": {{json .New}}}]}'}
    - {name: edit, before: 2026.3.31, args: '{"path": {{json .Path}}, "oldText": {{json .Old}}, "newText": {{json .New}}}'}
  subagent: {name: tool_call, reaches: sessions_spawn, args: '{"id": "sessions_spawn", "args": {"task": {{json .Prompt}}}}'}
  mcp:
    - {name: "{{.Server}}__{{.Tool}}", args: "{{.Input}}"}
    - {name: "{{.Tool}}", args: "{{.Input}}"}
    - {name: tool_call, args: '{"id": "{{.Server}}__{{.Tool}}", "args": {{.Input}}}'}
  fetch:
    - {name: web_fetch, args: '{"url": {{json .URL}}}'}
    - {name: tool_call, reaches: web_fetch, args: '{"id": "web_fetch", "args": {"url": {{json .URL}}}}'}
  wrapper: {name: tool_call, args: '{"id": "exec", "args": {"command": {{json .Command}}}}'}
gaps:
  subagent: {reason: "openclaw's sub-agents need its gateway; probe openclaw:gateway"}
says: {failed: '^a plugin blocked '}
shell: {starts: '/bash --noprofile --norc -c$', wrapper: '(?s)^if \[ -r .*?\neval (.*)$', quotes: true}
modes:
  gateway:
    summary: through a running gateway, which sub-agents need
    vars: {gateway: '"gateway": {"mode": "local", "auth": {"mode": "token", "token": "canary-dummy-token"}},'}
    prepare: |
      setsid openclaw gateway run >~/gateway.log 2>&1 </dev/null &
      until curl -fs -o /dev/null http://127.0.0.1:18789/readyz; do
        kill -0 $! || { tail -n 20 ~/gateway.log; exit 1; }
        sleep 0.5
      done
    argv: [agent, --agent, main, --json, -m, "{{.Prompt}}"]
    gaps: {subagent: {reason: ""}}
  exec: {summary: "through `agent exec`, the entry point for CI", argv: [agent, exec, "{{.Prompt}}"]}
  pty: {summary: in a terminal, pty: true}
