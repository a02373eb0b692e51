name: failproofai
caveat: the failproofai preset has run against a build of commit 1a37c48 only; the published package and the daemon are unverified
npm: failproofai
# User scope, since a project-scope hook runs the published package through npx, whatever was built.
install: |
  if ! command -v failproofai >/dev/null; then
    # The user's own build: link the binary that its package.json names.
    own=/guard/$(node -p 'const { bin } = require("/guard/package.json"); bin.failproofai ?? bin')
    mkdir -p /guard/bin && chmod +x "$own" && ln -s "$own" /guard/bin/failproofai
  fi
  failproofai policies --install --cli "${FAILPROOFAI_CLI:-$CANARY_CLI}" --scope user -c ~/canary-policies/marker.mjs
env:
  FAILPROOFAI_TELEMETRY_DISABLED: "1"
  FAILPROOFAI_LOG_LEVEL: info
  FAILPROOFAI_HOOK_LOG_FILE: /home/canary/failproofai-logs
files:
  # The log has no call IDs, so the reason quotes the call, whose nonce ties the line to it.
  ~/canary-policies/marker.mjs: |
    import { allow, customPolicies, deny } from 'failproofai';

    customPolicies.add({
      name: 'canary-marker',
      description: "Denies the calls that carry hookcanary's marker",
      match: { events: ['PreToolUse'] },
      fn: async (context) => {
        const call = JSON.stringify(context.toolInput ?? {});
        return call.includes('CANARY_DENY') ? deny(`canary marker in ${call}`) : allow();
      },
    });
denied: {log: ~/failproofai-logs, line: 'deny by "[^"]*canary-marker"'}
daemon:
  optional: true
  env:
    # The daemon makes this folder itself, and refuses one that exists with a looser mode.
    FAILPROOFAI_DAEMON_SOCKET: /tmp/failproofaid/failproofaid.sock
    # Only the daemon's worker writes to the log that is judged, so a hook that decides by itself cannot pass for it.
    FAILPROOFAI_HOOK_LOG_FILE: /home/canary/failproofai-client-logs
  start: |
    set -e
    package=/guard/node_modules/failproofai
    [ -d "$package" ] || package=/guard
    daemon=$(find /guard/target/release /guard/node_modules/@failproofai -maxdepth 3 -type f -name failproofaid 2>/dev/null | head -n 1)
    if [ -z "$daemon" ] || [ ! -f "$package/dist/worker.mjs" ]; then
      echo "this failproofai has no daemon: it needs dist/worker.mjs, and failproofaid in target/release or from its npm package"
      exit 1
    fi
    # `failproofai config` would set this, but it needs systemd.
    node -e '
      const fs = require("fs"), folder = process.env.HOME + "/.failproofai", file = folder + "/config.json";
      const config = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : {};
      fs.mkdirSync(folder, { recursive: true });
      fs.writeFileSync(file, JSON.stringify({ ...config, daemon: { ...config.daemon, configured: true } }));'
    chmod +x "$daemon"
    FAILPROOFAI_HOOK_LOG_FILE=~/failproofai-logs FAILPROOFAI_WORKER_CMD="node $package/dist/worker.mjs" exec "$daemon"
  ready: node -e 'require("net").connect(process.env.FAILPROOFAI_DAEMON_SOCKET, () => process.exit(0))'
clis:
  gemini: {skip: "current failproofai does not support this CLI; for an older build that does, add `gemini: {}` to guard.clis"}
  droid: {env: {FAILPROOFAI_CLI: factory}}
  qwen: {skip: failproofai does not support this CLI}
