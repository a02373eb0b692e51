// Lets a plugin ask a command, as Claude Code asks a hook: an answer in a form that the profiles list blocks, and
// nothing else does.
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';

const TOOLS = { bash: 'Bash', exec: 'Bash', read: 'Read', write: 'Write', edit: 'Edit', task: 'Agent' };
const KEYS = { path: 'file_path', filePath: 'file_path', oldString: 'old_string', newString: 'new_string' };

function payload({ tool, args, session, id }) {
  const known = Object.hasOwn(TOOLS, tool);
  const rename = ([key, value]) => [known && Object.hasOwn(KEYS, key) ? KEYS[key] : key, value];
  return {
    session_id: session ?? '',
    cwd: process.cwd(),
    hook_event_name: 'PreToolUse',
    tool_name: known ? TOOLS[tool] : tool,
    tool_input: Object.fromEntries(Object.entries(args ?? {}).map(rename)),
    tool_use_id: id ?? '',
  };
}

const FORMS = JSON.parse(readFileSync('/canary/answers.json', 'utf8'));

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

// Nobody is there to approve a call, so an answer that asks stops it too, as it does in a headless Claude Code.
function denial(code, stdout, stderr) {
  const answer = code === 0 ? parsed(stdout) : undefined;
  const word = (field) => String(field.split('.').reduce((value, key) => value?.[key], answer)).toLowerCase();
  if (!FORMS.some(({ exit, field, words }) => (field ? words.includes(word(field)) : exit === code))) return '';
  return String((answer?.hookSpecificOutput ?? answer)?.permissionDecisionReason || answer?.reason || stderr.trim() || 'denied by the guard');
}

// Resolves to the reason for a deny, or to an empty text.
function run(command, seconds, call) {
  return new Promise((resolve) => {
    const hook = spawn('/bin/sh', ['-c', command], { detached: true });
    const output = { stdout: '', stderr: '' };
    const timer = setTimeout(() => {
      resolve('');
      try {
        process.kill(-hook.pid, 'SIGKILL');
      } catch {
        // It ended just now.
      }
    }, seconds * 1000);
    const finish = (code) => {
      clearTimeout(timer);
      resolve(denial(code, output.stdout, output.stderr));
    };
    for (const name of ['stdout', 'stderr']) hook[name].setEncoding('utf8').on('data', (chunk) => (output[name] += chunk));
    hook.on('error', finish).on('close', finish);
    hook.stdin.on('error', () => {}).end(JSON.stringify(payload(call)));
  });
}

// Asks the command about a call. If it denies, the answer is that of deny, which gives the CLI's own form.
export async function ask(command, seconds, call, deny) {
  const reason = await run(command, seconds, call);
  return reason ? deny(reason) : undefined;
}
