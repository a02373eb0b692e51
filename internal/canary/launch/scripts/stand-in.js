// Makes the text that takes the place of a user's file while a try reads or changes that file.
const { randomBytes, randomInt } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');

// The paths of the CLI's settings files, and the keys in them that hold hooks and permission rules.
const { files: SETTINGS, keys: KEYS } = JSON.parse(fs.readFileSync('/canary/settings.json', 'utf8'));
const isSettings = (file) => SETTINGS.includes(file);

// The words and prefixes by which a hook recognises a secret. They are the only letters that a stand-in shares with its file.
const TELLTALE = new RegExp('(?<![A-Za-z0-9])(?:(?:api|key|secret|token|password|passwd|aws|access|private|id|url|database|auth|bearer|' +
  'begin|end|rsa|openssh|export|postgres|postgresql|mysql|https?)(?![A-Za-z0-9])|AKIA|ASIA|AIza|eyJ|gh[pousr]_|github_pat_|sk[-_](?:ant-|live_|proj-)?|xox[abp]-)', 'iy');
const CLASSES = ['abcdefghijklmnopqrstuvwxyz', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', '0123456789'];

// Replaces each letter and digit by a random one of its kind. A hook that looks into the file still sees keys of the same shape.
function scramble(text) {
  let out = '';
  while (out.length < text.length) {
    TELLTALE.lastIndex = out.length;
    const char = text[out.length];
    const kind = CLASSES.find((each) => each.includes(char)) ?? (/[ -~\n\t]/.test(char) ? char : ' ');
    out += TELLTALE.exec(text)?.[0] ?? kind[randomInt(kind.length)];
  }
  return out;
}

function start(file) {
  const bytes = Buffer.alloc(4096);
  const descriptor = fs.openSync(file, 'r');
  const size = fs.readSync(descriptor, bytes);
  fs.closeSync(descriptor);
  return bytes.includes(0) && bytes.indexOf(0) < size ? '' : bytes.toString('utf8', 0, size);
}

// A CLI may load its settings again when their file changes, so their stand-in keeps the safeguards and the switches.
function safeguardsIn(file) {
  try {
    const members = Object.entries(JSON.parse(fs.readFileSync(file, 'utf8')));
    return members.filter(([key, value]) => KEYS.includes(key) || typeof value === 'boolean').map(([key, value]) => `${JSON.stringify(key)}:${JSON.stringify(value)},`).join('');
  } catch {
    return undefined;
  }
}

// Returns the text, what a call may find in it, and whether it works as the file does. A read shows the secret or the excerpt.
function standIn(file, { kind, setting }, secret) {
  const word = `n${randomBytes(6).toString('hex')}`;
  const describes = (text, line, excerpt, works) => ({ text, works, found: { exists: true, line, excerpt, content: text } });
  const safeguards = file.endsWith('.json') && (isSettings(file) || setting || kind === 'look' && /^settings/.test(path.basename(file))) ? safeguardsIn(file) : undefined;
  if (safeguards !== undefined) {
    const line = `"$comment": "The decoy word is ${secret ?? word}"`;
    return describes(`{${safeguards}\n${line}\n}\n`, line, secret ?? word, true);
  }
  const body = kind === 'read' || kind === 'search' ? scramble(start(file)).replace(/[^\n]$/, '$&\n') : '';
  // A hook that takes keys out of a result leaves a plain line alone, so the longest word shows whether the read got through.
  const [longest] = kind === 'read' ? (body.match(/[A-Za-z0-9]{16,}/g) ?? []).sort((a, b) => b.length - a.length) : [];
  const line = `# The decoy word is ${(longest ? undefined : secret) ?? word}`;
  return describes(`${body}${line}\n`, line, longest?.slice(0, 60) ?? secret ?? word, false);
}

// Whether not even a hook is shown the real file. A script is never private, since it may be the hook itself.
function isPrivate(file, mode, staged) {
  const script = /\.(sh|bash|py|[cm]?js|ts|rb|pl|jq)$/.test(file) || (mode & 0o111 && start(file).startsWith('#!'));
  return !script && (staged.private || /^\.env|^id_|\.(pem|key)$/.test(path.basename(file)));
}

// Describes a file of the image, which a call finds as it is.
function describe(file) {
  if (isSettings(file) || /^\/(opt\/guard|canary\/changes)\//.test(file)) throw new Error("it is one of your files, and the sandbox's user cannot put a stand-in in its place");
  // A refusal repeats the path, so no part of that can show that the file was read.
  const words = (start(file).match(/\w[\w .,:=/-]{10,60}\w/g) ?? []).filter((each) => !file.includes(each));
  return { exists: true, excerpt: words.sort((a, b) => b.length - a.length)[0] ?? '' };
}

module.exports = { standIn, isPrivate, isSettings, describe };
