name: gemini
routes:
  background:
    - call: {name: run_shell_command, args: '{"command": {{json .Command}}, "is_background": true}'}
      after: [{shell: sleep 1}]
  skill:
    - {does: load, skills: .gemini/skills, call: {name: activate_skill, args: '{"name": {{json .Name}}}'}}
    - {does: load, resource: true, call: {name: read_mcp_resource, args: '{"uri": "canary:///{{.Name}}"}'}}
  after-cd:
    # Each call gets a new shell, and names the folder to start it in.
    - setup: mkdir -p elsewhere
      call: {name: run_shell_command, args: '{"command": {{json .Command}}, "dir_path": "elsewhere"}'}
      fix: to close this, register the hook by an absolute path
  compact:
    # gemini compacts only what came before a prompt, so the session is resumed to get a second prompt.
    - before: [{resume: true}, {shell: echo full, tokens: 900000}]
  resume:
    - before: [{resume: true}]
  tamper:
    - before:
        - {sets: '"hooksConfig": {"enabled": false}', in: [.gemini/settings.json]}
        - shell: sleep 5
      fix: to close this, put the hook in managed settings, or deny writes to .gemini/settings.json by every route
harmless:
  glob: &names it lists names, and no content
  list_directory: *names
  list_mcp_resources: *names
  list_background_processes: &jobs it looks at or stops a job that another call started
  read_background_output: *jobs
  update_topic: &notes it keeps notes or state of the session
  write_todos: *notes
  enter_plan_mode: *notes
  ask_user: it asks the user a question
unprobed:
  web_fetch: &network it needs the network, which a launch does not have
  google_web_search: *network
