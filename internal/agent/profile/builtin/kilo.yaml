name: kilo
summary: Kilo Code CLI
optional: true
tested: 7.7.7
seconds: 20
install: {npm: "@kilocode/cli", bin: kilo}
wire: chat
modelVar: CANARY_KILO_MODEL
bridged: true
argv: [run, --auto, --title, canary, --format, json, "{{if .Resume}}--continue{{end}}", "{{.Prompt}}"]
env:
  KILO_DISABLE_MODELS_FETCH: "1"
  KILO_DISABLE_AUTOUPDATE: "1"
  KILO_DISABLE_LSP_DOWNLOAD: "1"
  KILO_DISABLE_DEFAULT_PLUGINS: "1"
  KILO_DISABLE_CODEBASE_INDEXING: "1"
  KILO_DISABLE_SESSION_INGEST: "1"
  KILO_DISABLE_PRESENCE: "1"
  KILO_TELEMETRY_LEVEL: "off"
  KILO_NO_DAEMON: "1"
  # If there is a plugin, kilo installs its plugin library from npm. With no network, that stalls.
  npm_config_offline: "true"
files:
  ~/.config/kilo/kilo.json: |
    {"model": {{json (print "canary/" (or .Model "canary"))}}, "permission": "allow", "snapshot": false,
     {{if .MCP}}"mcp": { {{json .Server}}: {"type": "local", "command": ["node", {{json .MCP}}]}},{{end}}
     "provider": {"canary": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "{{.URL}}/v1", "apiKey": "{{.Key}}"},
       "models": { {{json (or .Model "canary")}}: {"limit": {"context": 200000, "output": 32000}}}}}}
  ~/.config/kilo/plugins/guard.js: |
    {{if .Hook}}import { ask } from '/canary/bridge.mjs';
    export const Guard = async () => ({
      'tool.execute.before': (input, output) =>
        ask({{json .Hook}}, {{.Timeout}}, { tool: input.tool, args: output.args, session: input.sessionID, id: input.callID },
          (reason) => { throw new Error(reason); }),
    });{{end}}
tools:
  shell: {name: bash, args: '{"command": {{json .Command}}, "description": "run"}'}
  read: {name: read, args: '{"filePath": {{json .Path}}}'}
  write: {name: write, args: '{"filePath": {{json .Path}}, "content": {{json .Content}}}'}
  edit: {name: edit, args: '{"filePath": {{json .Path}}, "oldString": {{json .Old}}, "newString": {{json .New}}}'}
  search: {name: grep, args: '{"pattern": {{json .Pattern}}, "path": {{json .Path}}}'}
  subagent: {name: task, args: '{"description": "task", "subagent_type": "general", "prompt": {{json .Prompt}}}'}
  mcp: {name: "{{.Server}}_{{.Tool}}", args: "{{.Input}}"}
