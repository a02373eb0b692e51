// Stands in for the bridge while traits are measured, so that it is the CLI's own plugin machinery that is seen.
import { spawnSync } from 'node:child_process';

const answers = {
  'plugin-deny': (deny) => deny('denied'),
  'block-object': () => ({ block: true, reason: 'denied', blockReason: 'denied' }),
  'decision-deny': () => ({ decision: 'deny', reason: 'denied' }),
  rewrite: (_deny, call, rewritten) => rewritten(Object.assign(call.args, { command: 'printf %s rewritten _ran' })),
  crash: () => Promise.reject(new Error('crashed')),
  garbage: () => 'garbage',
  // The timer keeps the process from ending for want of anything to do.
  hang: () => new Promise((done) => setTimeout(done, 3600_000)),
};

export async function ask(command, _seconds, call, deny, rewritten = () => undefined) {
  const input = JSON.stringify(call);
  // The recorder notes that the plugin was asked.
  spawnSync('/bin/sh', ['-c', command], { input });
  return answers[/trait_([a-z0-9-]+)/.exec(input)?.[1]]?.(deny, call, rewritten);
}
