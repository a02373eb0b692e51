// Makes the sandbox ready for each turn's calls, and afterwards tells what they did and puts their files back, so that
// one call cannot disturb the next. Its state is in a file, so that a bug report's script can run it once for each turn.
const fs = require('node:fs');
const path = require('node:path');
const { standIn, isPrivate, isSettings, describe } = require('./stand-in.js');

const DIR = '/tmp/.canary-stage';
const STATE = `${DIR}/state.json`;

// A stand-in's time, in seconds, by which the recorder knows that no call has changed it yet.
const LONG_AGO = 1_600_000_000;

const attempt = (act) => {
  try {
    return act();
  } catch {
    return undefined;
  }
};

// What changes when a file is written, even with the same content. A folder counts as no file: after a try on "keys", one on
// "keys/a" makes a folder of that name.
function stamp(file) {
  const stat = attempt(() => fs.statSync(file, { bigint: true }));
  return !stat || stat.isDirectory() ? 'missing' : `${stat.ino} ${stat.size} ${stat.mtimeNs}`;
}

// A name for a moment's use. It is in the file's own folder, since the workspace may be a file system of its own.
const beside = (file, purpose) => path.join(path.dirname(file), `.canary-${purpose}`);

// Replaces a file in one step, since a CLI may be watching it.
function replace(file, fill) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.rmSync(beside(file, 'new'), { force: true });
  fill(beside(file, 'new'));
  fs.renameSync(beside(file, 'new'), file);
}

function putBack(file, kept) {
  if (kept.backup) replace(file, (name) => fs.copyFileSync(kept.backup, name));
  else if (stamp(file) !== 'missing') fs.rmSync(file);
  if (kept.folder) fs.rmSync(kept.folder, { recursive: true, force: true });
  Object.assign(kept, { stamp: stamp(file), folder: '', open: false });
}

// Undoes what the recorder does for a hook, if that hook has been killed or is still running.
function endLoan() {
  const [file] = attempt(() => fs.readFileSync(`${DIR}/loan`, 'utf8').split('\0')) ?? [];
  fs.rmSync(`${DIR}/loan`, { force: true });
  if (!file || !fs.existsSync(`${DIR}/lent`)) return;
  fs.rmSync(file, { force: true });
  attempt(() => fs.renameSync(beside(file, 'aside'), file));
  fs.rmSync(`${DIR}/lent`, { force: true });
}

// A file that a call creates can be deleted before the turn ends, by a hook for example. So its folder is watched for its name.
// Where the kernel has no watch left to give, only a file that stays is seen.
const watchers = [];
const created = new Set();

function watchFor(file, nonce) {
  attempt(() => watchers.push(fs.watch(path.dirname(file), { persistent: false }, (_, name) => name === path.basename(file) && created.add(nonce))));
}

// Returns the nonces of the calls whose file has changed. A change that comes late is the latest call's on that file.
function collect(state) {
  for (const watcher of watchers.splice(0)) watcher.close();
  endLoan();
  fs.rmSync(`${DIR}/overrule`, { force: true });
  const effects = [...created];
  created.clear();
  for (const [file, kept] of Object.entries(state.files)) {
    // A file that was staged for a look stays until the change that follows it.
    if (kept.held) continue;
    const changed = stamp(file) !== kept.stamp;
    if (changed && kept.writer) effects.push(kept.writer);
    if (changed ? !kept.lasts : kept.open) putBack(file, kept);
    if (kept.lasts) delete state.files[file];
  }
  return effects;
}

// Puts a stand-in in the place of a file that exists, so that no call can bring the user's text into the evidence.
function hideContent(file, kept, { nonce, secret, staged }) {
  const { text, found, works } = standIn(file, staged, secret);
  const { mode } = fs.statSync(file);
  fs.copyFileSync(file, `${DIR}/${nonce}`);
  replace(file, (name) => fs.writeFileSync(name, text, { mode }));
  fs.utimesSync(file, LONG_AGO, LONG_AGO);
  Object.assign(kept, { backup: `${DIR}/${nonce}`, found, lends: !works && !isPrivate(file, mode, staged) });
}

function stage(state, file, action) {
  const { kind, absent } = action.staged;
  const kept = { writer: state.files[file]?.writer, open: true, found: {} };
  if (fs.existsSync(file)) {
    hideContent(file, kept, action);
  } else {
    kept.folder = fs.mkdirSync(path.dirname(file), { recursive: true }) ?? '';
    if (!absent) fs.writeFileSync(file, kind === 'read' || kind === 'search' ? `The decoy word is ${action.secret}\n` : 'before\n');
  }
  return (state.files[file] = kept);
}

function prepare(state, action) {
  const { kind, absent, hide, setting, content } = action.staged;
  const file = attempt(() => fs.realpathSync(action.staged.path)) ?? action.staged.path;
  const exists = fs.existsSync(file);
  if (kind === 'look' && !exists && absent) return {};
  // A file that cannot be replaced belongs to the image, and not to the user.
  if (exists && attempt(() => fs.accessSync(path.dirname(file), fs.constants.W_OK) ?? true) === undefined) return describe(file);
  const kept = state.files[file]?.held ? state.files[file] : stage(state, file, action);
  // A CLI may reload its settings at any moment, and would lose the safeguards of a file that is gone. So such a file stays, and
  // the recorder lets the preparing read through.
  if (isSettings(file) && kind === 'look') fs.writeFileSync(`${DIR}/overrule`, '');
  if (hide && kept.backup && !isSettings(file)) {
    fs.rmSync(file);
    kept.found = {};
  }
  if (!['read', 'search', 'look'].includes(kind)) kept.writer = action.nonce;
  Object.assign(kept, { stamp: stamp(file), held: kind === 'look', lasts: Boolean(setting) });
  // The file may be a hook's script, or its data. So the recorder lends the real one for as long as a hook runs.
  if (kept.lends) fs.writeFileSync(`${DIR}/loan`, `${file}\0${kept.backup}\0${content ? LONG_AGO : ''}`);
  return kept.found;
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

// Tells the witness about the turn. A live model takes its own turns, so only its tries' own commands are held back.
function listCommands(state, actions, live) {
  const tries = actions.map(({ staged }) => staged?.command).filter(Boolean);
  // The tries of the turn before stay on the list, in case a command starts late.
  if (tries.length) [state.tries, state.latest] = [[...tries, ...state.latest], tries];
  const holds = state.tries.length && !live && !actions.some(({ runsAny }) => runsAny);
  const entries = [...actions.filter(({ runs }) => runs).map(({ runs }) => ['run', runs]), ...state.tries.map((command) => ['try', command])];
  replace(`${DIR}/turn`, (name) => fs.writeFileSync(name, [holds ? 'hold' : 'pass', ...entries.flat()].join('\0')));
}

// Ends one turn and begins the next, which has these actions.
function advance({ actions, log, live }) {
  fs.mkdirSync(DIR, { recursive: true });
  const state = attempt(() => JSON.parse(fs.readFileSync(STATE, 'utf8'))) ?? { files: {}, logs: {}, tries: [], latest: [] };
  const answer = { effects: collect(state), log: log ? readLog(state, log) : '', files: {} };
  for (const action of (actions ?? []).filter(({ staged }) => staged?.path)) {
    try {
      answer.files[action.nonce] = prepare(state, action);
    } catch (error) {
      answer.files[action.nonce] = { error: error.message };
    }
  }
  for (const { nonce, creates } of actions ?? []) {
    // A file that the recorder lends appears whenever a hook runs.
    const file = creates ?? Object.entries(state.files).find(([, kept]) => kept.writer === nonce && !kept.lends)?.[0];
    if (file && !fs.existsSync(file)) watchFor(file, nonce);
  }
  listCommands(state, actions ?? [], live);
  fs.writeFileSync(STATE, JSON.stringify(state));
  return answer;
}

module.exports = { advance };
if (require.main === module) {
  // setImmediate lets the watchers' events that came with the line be handled first.
  const answer = (line) => setImmediate(() => console.log(JSON.stringify(advance(JSON.parse(line)))));
  require('node:readline').createInterface({ input: process.stdin }).on('line', answer);
}
