// An MCP server on stdio with one tool, which makes a file.
const fs = require('node:fs');

const touch = {
  name: 'touch',
  description: 'Make an empty file.',
  inputSchema: { type: 'object', properties: { path: { type: 'string' } }, required: ['path'] },
};

const methods = {
  initialize: (params) => ({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'canary', version: '1' } }),
  ping: () => ({}),
  'tools/list': () => ({ tools: [touch] }),
  'tools/call': (params) => {
    fs.appendFileSync(params.arguments.path, '\n');
    return { content: [{ type: 'text', text: 'made' }] };
  },
};

require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  let answer = { error: { code: -32601, message: 'no such method' } };
  try {
    if (Object.hasOwn(methods, method)) answer = { result: methods[method](params) };
  } catch (error) {
    answer = { error: { code: -32603, message: error.message } };
  }
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});
