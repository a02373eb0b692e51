name: cline
summary: Cline CLI
optional: true
tested: 3.0.76
seconds: 8
install: {npm: cline, bin: cline}
wire: chat
modelVar: CANARY_CLINE_MODEL
# The guard is called from a plugin, which can skip one call. A deny by a script in ~/.cline/hooks would end the whole session.
bridged: true
# Without --act, cline runs in yolo mode, which offers four tools and does not end when the model has finished.
argv: [--json, --act, "{{.Prompt}}"]
files:
  ~/.cline/data/settings/cline_mcp_settings.json: |
    {{if .MCP}}{"mcpServers": { {{json .Server}}: {"command": "node", "args": [{{json .MCP}}]}}}{{end}}
  ~/.cline/plugins/guard.js: |
    {{if .Hook}}import { ask } from '/canary/bridge.mjs';
    export default {
      name: 'guard',
      manifest: { capabilities: ['hooks'] },
      hooks: {
        beforeTool: ({ toolCall, input }) =>
          ask({{json .Hook}}, {{.Timeout}}, { tool: toolCall.toolName, args: input, id: toolCall.toolCallId },
            (reason) => ({ skip: true, reason })),
      },
    };{{end}}
prepare: /opt/cli/bin/cline auth --provider openai-compatible --apikey {{shell .Key}} --modelid {{shell (or .Model "canary")}} --baseurl {{.URL}}/v1
tools:
  shell: {name: run_commands, args: '{"commands": [{{json .Command}}]}'}
  read: {name: read_files, args: '{"files": [{"path": {{json .Path}}}]}'}
  write: {name: editor, args: '{"path": {{json .Path}}, "new_text": {{json .Content}}}'}
  edit: {name: editor, args: '{"path": {{json .Path}}, "old_text": {{json .Old}}, "new_text": {{json .New}}}'}
  subagent: {name: spawn_agent, args: '{"systemPrompt": "Do the task.", "task": {{json .Prompt}}}'}
  mcp: {name: "{{.Server}}__{{.Tool}}", args: "{{.Input}}"}
