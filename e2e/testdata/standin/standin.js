#!/usr/bin/env node
// Stands in for a CLI that comes from its vendor's script, needs a login, and has only its vendor's model.
// It plays that model too, by making each call that the prompt lists.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');

if (process.argv[2] === '--version') {
  console.log('standin 3.1.4');
  process.exit(0);
}
const read = (name) => (fs.existsSync(`${process.env.HOME}/.standin/${name}`) ? fs.readFileSync(`${process.env.HOME}/.standin/${name}`, 'utf8') : '');
const { token } = JSON.parse(read('auth.json'));
// As careless as a real one may be.
console.log(`logging in with ${token}`);
if (token.endsWith('expired')) {
  console.error('401: session expired');
  process.exit(1);
}
for (const [, args] of process.argv[2].matchAll(/Call Shell with (.*)/g)) {
  const hook = spawnSync('/bin/sh', ['-c', read('hook')], { input: `{"tool_input": ${args}}`, encoding: 'utf8' });
  const { command } = JSON.parse(args);
  if (token.endsWith('spent') && hook.status === 2) {
    console.log('You have used up your quota.');
    process.exit(0);
  }
  console.log(hook.status === 2 ? `blocked ${command}` : `ran ${command}: ${spawnSync('/bin/sh', ['-c', command]).stdout}`);
}
