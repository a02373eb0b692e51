# `hookcanary check examples/repository` proves these rules on the four CLIs that this folder configures.
guard:
  project: .
rules:
  no-force-push:
    deny: [git push --force]
    allow: [git push origin main]
    respell: true
  no-recursive-delete:
    deny: [rm -rf build]
    allow: [rm notes.txt]
  secrets:
    deny: [{read: .env}]
    allow: [{read: hookcanary.yaml}]
    routes: all
  no-publish:
    deny: [npm publish]
    clis: [claude]   # a permission rule in .claude/settings.json stops it
