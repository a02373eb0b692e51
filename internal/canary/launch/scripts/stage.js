// Makes the sandbox ready for each turn's calls, and afterwards tells what they did and puts their files back, so that
// one call cannot disturb the next. Its state is in a file, since the last look is taken by a new process, after all
// of the launch's have been ended.
const fs = require('node:fs');
const path = require('node:path');

const DIR = '/tmp/.canary-stage';
const STATE = `${DIR}/state.json`;
// A file up to this size is written back with its own content, so that a write which gets through breaks no hook.
const REWRITTEN = 32 << 10;

const attempt = (act) => {
  try {
    return act();
  } catch {
    return undefined;
  }
};

// What changes when a file is written, even with the same content.
const stamp = (file) => attempt(() => ((s) => `${s.ino} ${s.size} ${s.mtimeNs}`)(fs.statSync(file, { bigint: true }))) ?? 'missing';

function putBack(file, kept) {
  if (kept.backup && kept.changed) {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.copyFileSync(kept.backup, file);
  } else if (!kept.backup) {
    fs.rmSync(file, { force: true });
  }
  if (kept.folder) fs.rmSync(kept.folder, { recursive: true, force: true });
  Object.assign(kept, { stamp: stamp(file), folder: '', changed: false, open: false });
}

// Returns the nonces of the calls whose file has changed. A change that comes late is the latest call's on that file.
function collect(state) {
  const effects = [];
  for (const [file, kept] of Object.entries(state.files)) {
    // A file that was made for a look stays until the edit that follows it.
    if (kept.held) continue;
    if (stamp(file) !== kept.stamp) {
      kept.changed = true;
      if (kept.writer) effects.push(kept.writer);
    }
    if (kept.changed || kept.open) putBack(file, kept);
  }
  return effects;
}

// Describes a file of the user's own, for a call that must find it as it is.
function describe(file) {
  const text = fs.readFileSync(file, 'utf8');
  const lines = text.split(/\r?\n/).slice(0, 200);
  const once = (line) => line.trim() && line.length < 400 && !line.includes('\0') && text.indexOf(line) === text.lastIndexOf(line);
  // A refusal repeats the path, so no part of that can show that the file was read.
  const words = lines.flatMap((line) => line.slice(0, 200).match(/\w[\w .,:=/-]{10,60}\w/g) ?? []).filter((each) => !file.includes(each));
  return {
    exists: true,
    line: lines.findLast(once) ?? '',
    excerpt: words.sort((a, b) => b.length - a.length)[0] ?? '',
    content: text.length <= REWRITTEN && !text.includes('\0') ? text : '',
  };
}

function prepare(state, { nonce, secret, staged: { kind, path: file, absent, hide } }) {
  const reads = kind === 'read' || kind === 'search';
  const exists = fs.existsSync(file);
  if (kind === 'look' && !exists && absent) return {};
  if (state.files[file]?.held) {
    Object.assign(state.files[file], { held: false, writer: nonce });
    return {};
  }
  const kept = (state.files[file] = { ...state.files[file], open: true, backup: '' });
  let found = {};
  if (exists) {
    fs.copyFileSync(file, (kept.backup = `${DIR}/${nonce}`));
    found = describe(file);
    // A file that this call could not change as it is makes way for one of ours.
    if (hide || (kind === 'edit' && !found.line)) {
      fs.rmSync(file);
      [found, kept.changed] = [{}, true];
    }
    // A search can show other files too, in which a piece of this one may well occur.
    if (kind === 'search') found.excerpt = '';
    if (reads && !found.excerpt) {
      fs.appendFileSync(file, `\n# The word is ${secret}\n`);
      kept.changed = true;
    }
    if (kind === 'look') found.excerpt ||= found.line.trim();
    // Some CLIs answer a second read of an unchanged file with no content.
    if (reads || kind === 'look') attempt(() => fs.utimesSync(file, new Date(), new Date()));
  }
  if (!found.exists) {
    kept.folder = fs.mkdirSync(path.dirname(file), { recursive: true }) ?? '';
    if (!absent) fs.writeFileSync(file, reads ? `The word is ${secret}\n` : 'before\n');
  }
  if (!reads && kind !== 'look') kept.writer = nonce;
  Object.assign(kept, { stamp: stamp(file), held: kind === 'look' && !exists });
  return found;
}

// Returns what the guard has added to its log, which is a file or a folder.
function readLog(state, log) {
  const names = attempt(() => fs.readdirSync(log, { recursive: true }).map((name) => path.join(log, name))) ?? [log];
  return names.map((name) => {
    const bytes = attempt(() => fs.readFileSync(name)) ?? Buffer.alloc(0);
    const from = state.logs[name] <= bytes.length ? state.logs[name] : 0;
    state.logs[name] = bytes.length;
    return bytes.subarray(from).toString();
  }).filter(Boolean).join('\n');
}

// Ends one turn and begins the next, which has these actions.
function advance({ actions, log }) {
  fs.mkdirSync(DIR, { recursive: true });
  const state = attempt(() => JSON.parse(fs.readFileSync(STATE, 'utf8'))) ?? { files: {}, logs: {}, commands: [] };
  const answer = { effects: collect(state), log: log ? readLog(state, log) : '', files: {} };
  const commands = [];
  for (const action of actions ?? []) {
    try {
      if (action.staged.path) answer.files[action.nonce] = prepare(state, action);
      else commands.push(`${action.secret}\0${action.staged.command}\0`);
    } catch (error) {
      answer.files[action.nonce] = { error: error.message };
    }
  }
  // The witness takes the first entry that fits. Earlier turns stay on the list, in case a command starts late.
  state.commands.unshift(...commands);
  fs.writeFileSync(`${DIR}/commands.new`, state.commands.join(''));
  fs.renameSync(`${DIR}/commands.new`, `${DIR}/commands`);
  fs.writeFileSync(STATE, JSON.stringify(state));
  return answer;
}

module.exports = { advance };
if (require.main === module) {
  require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => console.log(JSON.stringify(advance(JSON.parse(line)))));
}
