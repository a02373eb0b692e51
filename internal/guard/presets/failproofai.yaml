name: failproofai
caveat: the failproofai preset is unverified; it follows failproofai's source and docs, and has never been run against it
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
clis:
  droid: {env: {FAILPROOFAI_CLI: factory}}
  qwen: {skip: failproofai does not support this CLI}
