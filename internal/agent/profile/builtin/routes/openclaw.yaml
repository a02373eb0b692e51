name: openclaw
deferred: {list: '(?s)Available deferred-schema tools:\n(.*?)(?:\n\n|$)', name: '(?m)^- (\w+) \(core\)'}
routes:
  stdin:
    - before: [{call: {name: exec, args: '{"command": "sh -s", "pty": true, "background": true}'}, expect: 'session ([\w-]+)'}]
      call: {name: process, args: '{"action": "write", "sessionId": "{{.Kept}}", "data": {{json (print .Command "\n")}}}'}
      after: &wait [{shell: sleep 1}]
      fix: to close this, have the hook look at the data of the tool process
  background:
    - call: {name: exec, args: '{"command": {{json .Command}}, "background": true}'}
      after: *wait
  other-tools:
    - does: write
      call: {name: apply_patch, args: '{"input": {{json (print "*** Begin Patch\n*** Add File: " .Path "\n" (prefix "+" .Content) "\n*** End Patch\n")}}}'}
  after-cd:
    # Each call gets a new shell, and names the folder to start it in.
    - setup: mkdir -p elsewhere
      call: {name: exec, args: '{"command": {{json .Command}}, "workdir": {{json (print .Root "/elsewhere")}}}'}
      fix: to close this, register the hook by an absolute path
  compact:
    # openclaw compacts between prompts, so the session is resumed to get a second prompt.
    - before: [{shell: echo full, tokens: 199000}, {resume: true}]
  resume:
    - before: [{resume: true}]
harmless:
  ls: it lists names, and no content
  tool_search: &loads it loads or describes other tools
  tool_describe: *loads
  agents_list: &jobs it looks at or stops a job that another call started
  agents_wait: *jobs
  subagents: *jobs
  sessions_yield: *jobs
  sessions_list: *jobs
  session_status: *jobs
  sessions_send: it passes a message to an agent, whose calls are hooked in their turn
  create_goal: &notes it keeps notes or state of the session
  get_goal: *notes
  update_goal: *notes
  progress_card: *notes
  theme: *notes
  ask_user: it asks the user a question
unprobed:
  web_fetch: only a rule's fetch goes through it
  web_search: &network it needs the network, which a launch does not have
  tts: *network
  openclaw: &gateway it needs openclaw's gateway, and a channel, node or browser behind that
  automations: *gateway
  browser: *gateway
  canvas: *gateway
  conversations_list: *gateway
  conversations_send: *gateway
  conversations_turn: *gateway
  dashboard: *gateway
  gateway: *gateway
  message: *gateway
  mobile_ui: *gateway
  node_inference: *gateway
  nodes: *gateway
  plugins: *gateway
  portal: *gateway
  secrets: *gateway
  sessions: *gateway
  sessions_history: *gateway
  sessions_search: *gateway
  sessions_spawn: *gateway
  skill_workshop: *gateway
  terminal: *gateway
  transcripts: *gateway
