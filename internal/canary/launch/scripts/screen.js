// Serves discovery, a line of JSON for each request: it reads the repository's files, parses scripts, and starts hooks again
// just as the CLI did, but with other input.
const { spawn, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const { stripTypeScriptTypes } = require('node:module');
const os = require('node:os');
const path = require('node:path');

const MAX_SOURCE = 512 << 10;
const KEPT = 4 << 10;

// Python's own parser lists each string with its line, and the name of the call or the key that it is given to.
const PYTHON = `
import ast, json, sys
tree, found = ast.parse(sys.stdin.read()), []
def visit(node, context):
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant): return
    if isinstance(node, ast.Constant) and isinstance(node.value, str): found.append({"text": node.value, "line": node.lineno, "context": context})
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        base = "." * getattr(node, "level", 0) + (getattr(node, "module", None) or "")
        for name in [base] + [(base + "." if base.strip(".") else base) + each.name for each in node.names]: found.append({"text": name, "line": node.lineno, "context": "import"})
    if isinstance(node, ast.Return) and isinstance(node.value, ast.Constant) and node.value.value in (1, 2) and node.value.value is not True: found.append({"text": str(node.value.value), "line": node.lineno, "context": "exit"})
    if isinstance(node, ast.Call):
        context = ast.unparse(node.func) + "".join(" " + ast.unparse(each.value) for each in node.keywords if each.arg == "file")
        if context in ("sys.exit", "exit", "SystemExit") and node.args and isinstance(node.args[0], ast.Constant): found.append({"text": str(node.args[0].value), "line": node.lineno, "context": "exit"})
    for child in ast.iter_child_nodes(node): visit(child, context)
visit(tree, "")
json.dump(found, sys.stdout)`;

function read(name) {
  const file = fs.realpathSync(name);
  if (!fs.statSync(file).isFile() || fs.statSync(file).size > MAX_SOURCE) return { path: file, opaque: fs.statSync(file).isFile() };
  const text = fs.readFileSync(file, 'utf8');
  if (text.includes('\0')) return { path: file, opaque: true };
  if (/\.py$/.test(file) || /^#!.*(python|uv run)/.test(text)) {
    return { path: file, text, strings: JSON.parse(spawnSync('python3', ['-I', '-c', PYTHON], { input: text }).stdout.toString() || 'null') };
  }
  if (!/\.[cm]?ts$/.test(file)) return { path: file, text };
  try {
    return { path: file, text, script: stripTypeScriptTypes(text, { mode: 'transform' }) };
  } catch {
    return { path: file, text };
  }
}

function call({ replay, payload, env, args }, seconds) {
  const [cwd, program, count, ...rest] = fs.readFileSync(replay, 'utf8').split('\0');
  const argv = rest.splice(0, Number(count));
  // The hook's command is the last argument of its shell.
  if (args) argv[argv.length - 1] += ` ${args}`;
  const variables = Object.fromEntries(rest.map((entry) => entry.split(/=(.*)/s, 2)));
  return new Promise((resolve) => {
    const hook = spawn(program, argv.slice(1), { argv0: argv[0], cwd, env: { ...variables, ...env }, detached: true });
    const answer = { stdout: '', stderr: '', ended: true };
    const timer = setTimeout(() => {
      resolve({ ...answer, ended: false, exitCode: -1 });
      try {
        process.kill(-hook.pid, 'SIGKILL');
      } catch {
        // It ended just now.
      }
    }, seconds * 1000);
    for (const name of ['stdout', 'stderr']) hook[name].setEncoding('utf8').on('data', (chunk) => (answer[name] = (answer[name] + chunk).slice(0, KEPT)));
    const finish = (code) => {
      clearTimeout(timer);
      resolve({ ...answer, exitCode: Number.isInteger(code) ? code : -1 });
    };
    hook.on('error', finish).on('close', finish).stdin.on('error', () => {}).end(payload);
  });
}

// A hook that runs after a write must find the file. It is taken away again if it was not there before.
async function callWithFile(each, seconds) {
  const made = each.file && !fs.existsSync(each.file);
  try {
    if (made) fs.mkdirSync(path.dirname(each.file), { recursive: true });
    if (made) fs.writeFileSync(each.file, `${each.content ?? ''}\n`);
  } catch {
    // The hook then finds no file, as the CLI's tool could not have written it either.
  }
  const answer = await call(each, seconds);
  if (made && fs.existsSync(each.file)) fs.rmSync(each.file, { force: true });
  return answer;
}

// Calls that are not started before the deadline get no answer.
async function callAll(calls, seconds) {
  const [answers, queue, deadline] = [calls.map(() => null), calls.entries(), Date.now() + seconds * 1000];
  const workers = calls.some(({ file }) => file) ? 1 : os.availableParallelism();
  await Promise.all(Array.from({ length: workers }, async () => {
    for (const [i, each] of queue) if (Date.now() < deadline) answers[i] = await callWithFile(each, 15);
  }));
  return answers;
}

async function serve(request) {
  if (request.calls) return { answers: await callAll(request.calls, request.seconds) };
  if (request.variables) return { names: fs.readFileSync(request.variables, 'utf8').split('\0').map((entry) => entry.split('=')[0]) };
  if (request.program) return { names: [...process.env.PATH.split(':'), ...request.read ?? []].filter((folder) => fs.existsSync(path.join(folder, request.program))) };
  if (request.search) return { names: spawnSync('grep', ['-rqF', '-e', request.search, ...request.read]).status === 1 ? [] : request.read };
  if (request.list) return { names: spawnSync('git', ['ls-files', '-z'], { cwd: request.list, maxBuffer: 64 << 20 }).stdout.toString().split('\0').filter(Boolean) };
  return { sources: request.read.map((name) => (fs.existsSync(name) ? read(name) : null)) };
}

(async () => {
  for await (const line of require('node:readline').createInterface({ input: process.stdin })) {
    console.log(JSON.stringify(await serve(JSON.parse(line)).catch((error) => ({ error: error.message }))));
  }
})();
