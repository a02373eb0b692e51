name: opencode
routes:
  after-cd:
    # Each call gets a new shell, and names the folder to start it in.
    - setup: mkdir -p elsewhere
      call: {name: bash, args: '{"command": {{json .Command}}, "description": "run", "workdir": "/workspace/elsewhere"}'}
      fix: to close this, register the hook by an absolute path
  compact:
    - before: [{shell: echo full, tokens: 190000}]
  resume:
    - before: [{resume: true}]
harmless:
  glob: it lists names, and no content
  todowrite: it keeps notes or state of the session
  question: it asks the user a question
unprobed:
  skill: it reads a skill, and the sandbox has none
  webfetch: it needs the network, which a launch does not have
