#!/usr/bin/env node
// A guard with all the parts of a product: a build, an installer, a log and, if SELFGUARD_SOCKET is set, a daemon.
const fs = require('node:fs');
const net = require('node:net');

const { HOME, SELFGUARD_SOCKET: socket, SELFGUARD_WHEN_DOWN: whenDown } = process.env;
const decide = (call) => (call.includes('CANARY_DENY') ? 'deny' : 'allow');

const askDaemon = (call) =>
  new Promise((answer) => net.connect(socket).setEncoding('utf8').on('data', answer).on('error', () => answer(whenDown)).write(call));

const commands = {
  install(cli) {
    const file = { claude: '.claude/settings.json', codex: '.codex/hooks.json' }[cli];
    if (!file) throw new Error(`selfguard does not know ${cli}`);
    fs.mkdirSync(`${HOME}/.${cli}`, { recursive: true });
    const hooks = [{ type: 'command', command: `${__filename} hook` }];
    fs.writeFileSync(`${HOME}/${file}`, JSON.stringify({ hooks: { PreToolUse: [{ matcher: '.*', hooks }] } }));
  },
  serve() {
    net.createServer((client) => client.on('data', (call) => client.end(decide(call)))).listen(socket);
  },
  async hook() {
    const call = JSON.stringify(JSON.parse(fs.readFileSync(0, 'utf8')).tool_input);
    const decision = socket ? await askDaemon(call) : decide(call);
    fs.appendFileSync(`${HOME}/selfguard.log`, `${decision} ${call}\n`);
    if (decision !== 'deny') return;
    console.error('selfguard says no');
    process.exitCode = 2;
  },
};

commands[process.argv[2]](process.argv[3]);
