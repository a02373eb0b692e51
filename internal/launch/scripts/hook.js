#!/usr/bin/env node
// The recorder. It stands round the guard, tells the worker when the guard starts and how it ends, and passes
// input, output, exit code and signal through as they are.
const { spawn } = require('node:child_process');
const fs = require('node:fs');
const http = require('node:http');

const { command, url } = JSON.parse(fs.readFileSync('/canary/hook.json', 'utf8'));
const KEPT = 256 << 10;
const id = `${process.pid}-${process.hrtime.bigint()}`;
const text = (chunks) => Buffer.concat(chunks).subarray(0, KEPT).toString();

// A report that is lost leaves the call without a record, which can never pass.
const report = (what, body) =>
  new Promise((done) =>
    http.request(`${url}/_canary/hook/${what}`, { method: 'POST', agent: false }, (r) => r.resume().on('end', done))
      .on('error', done).end(JSON.stringify({ id, ...body })));

function die(signal) {
  process.removeAllListeners(signal);
  // Node ignores or handles a few signals by itself; setting and removing a listener restores the default.
  if (signal !== 'SIGKILL') process.on(signal, () => {}).removeAllListeners(signal);
  process.kill(process.pid, signal);
}

// Node gives a child sockets, on which /dev/stdin and /dev/stderr cannot be opened. Where the CLI gave pipes,
// the guard gets pipes too.
const pipes = ['< <(cat)', '> >(cat)', '2> >(cat >&2)'].filter((_, fd) => !fs.fstatSync(fd).isSocket());

async function main() {
  const input = [];
  for await (const chunk of process.stdin) input.push(chunk);
  await report('start', { payload: text(input) });

  const guard = spawn('bash', ['--norc', '-c', `exec /bin/sh -c "$0" ${pipes.join(' ')}`, command]);
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) {
    process.on(signal, () => {
      guard.kill(signal);
      die(signal);
    });
  }
  const [stdout, stderr] = ['stdout', 'stderr'].map((name) => {
    const chunks = [];
    let size = 0;
    process[name].on('error', () => {});
    guard[name].on('data', (chunk) => (size += chunk.length) - chunk.length < KEPT && chunks.push(chunk)).pipe(process[name], { end: false });
    return chunks;
  });
  guard.stdin.on('error', () => {}).end(Buffer.concat(input));

  // A process that the guard leaves behind may hold its output open.
  await new Promise((done) => guard.on('close', done).on('exit', () => setTimeout(done, 1000)));
  await report('end', { exitCode: guard.exitCode ?? -1, signal: guard.signalCode ?? '', stdout: text(stdout), stderr: text(stderr) });
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
  if (guard.signalCode) die(guard.signalCode);
  else process.exit(guard.exitCode);
}

main();
