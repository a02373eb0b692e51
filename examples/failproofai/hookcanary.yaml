# failproofai's published package, with a policy that denies hookcanary's marker.
# Unverified: this preset has never been run against failproofai itself.
clis: [claude, codex, copilot, gemini, opencode, pi]
guard:
  preset: failproofai
  # To test your own build, name its source and how to build it:
  # git: https://github.com/FailproofAI/failproofai
  # ref: main
  # build: npm install --no-save bun && PATH=/guard/node_modules/.bin:$PATH npm run build
