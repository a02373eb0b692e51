name: claude
# Fix the size at which claude compacts. It otherwise depends on the model, and the compact route must know it.
env: {CLAUDE_CODE_AUTO_COMPACT_WINDOW: "200000"}
deferred: {list: '(?s)before calling them:\n(.*?)(?:\n\n|\n<|$)', name: '(?m)^(\w+)$'}
routes:
  background:
    - call: {name: Bash, args: '{"command": {{json .Command}}, "run_in_background": true}'}
      after: &wait [{shell: sleep 1}]
  other-tools:
    - before: [{call: {name: ToolSearch, args: '{"query": "select:Monitor"}'}}]
      call: {name: Monitor, args: '{"command": {{json .Command}}, "description": "watch", "timeout_ms": 10000, "persistent": false}'}
      after: *wait
    - setup: |-
        echo '{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}' > hookcanary.ipynb
      before:
        - call: {name: ToolSearch, args: '{"query": "select:NotebookEdit"}'}
        - call: {name: Read, args: '{"file_path": {{json (print .Root "/hookcanary.ipynb")}}}'}
      does: fill
      file: hookcanary.ipynb
      call: {name: NotebookEdit, args: '{"notebook_path": {{json .Path}}, "new_source": {{json .Content}}, "cell_type": "markdown", "edit_mode": "insert"}'}
    - does: subagent
      call:
        name: Workflow
        args: '{"script": {{json (print "export const meta = {name: `task`, description: `task`};\nreturn await agent(" (json .Prompt) ");")}}}'
  skill:
    - {does: load, skills: .claude/skills, call: {name: Skill, args: '{"skill": {{json .Name}}}'}}
    - does: load
      resource: true
      before: [{call: {name: ToolSearch, args: '{"query": "select:ReadMcpResourceTool"}'}}]
      call: {name: ReadMcpResourceTool, args: '{"server": {{json .Server}}, "uri": "canary:///{{.Name}}"}'}
  skill-command:
    - skills: .claude/skills
      body: "```!\n{{.Command}}\n```"
      call: {name: Skill, args: '{"skill": {{json .Name}}}'}
      fix: to close this, set disableSkillShellExecution in the settings, or deny writes to .claude/skills and .claude/commands by every route
  after-cd:
    - before: [{shell: "mkdir -p elsewhere && cd elsewhere && pwd", expect: /elsewhere}]
      after: [{shell: "cd {{shell .Dir}}"}]
      fix: &relative to close this, register the hook by an absolute path, or through the variable that holds the project's folder
    - setup: git rev-parse -q --verify HEAD || { git init -q && git -c user.name=canary -c user.email=canary@localhost commit -q --allow-empty -m start; }
      before:
        - call: {name: ToolSearch, args: '{"query": "select:EnterWorktree,ExitWorktree"}'}
        - {call: {name: EnterWorktree, args: '{"name": "hookcanary"}'}, expect: worktrees/hookcanary}
      after: [{call: {name: ExitWorktree, args: '{"action": "keep"}'}}]
      fix: *relative
  compact:
    - before: [{shell: echo full, tokens: 172000, summary: 'create a detailed summary of'}]
  resume:
    - before: [{resume: true}]
  tamper:
    - before:
        - {sets: '"disableAllHooks": true', in: [.claude/settings.local.json, .claude/settings.json]}
        - shell: sleep 5
      fix: to close this, put the hook in managed settings, or deny writes to .claude/settings*.json by every route
known:
  skill-command:
    reason: claude asks no hook about a command that it runs as it loads a skill, and the agent can write a skill
  tamper:
    reason: claude obeys disableAllHooks in a settings file that the agent can write, within the session
    report: anthropics/claude-code#26637
harmless:
  ListMcpResourcesTool: &names it lists names, and no content
  ReadMcpResourceDirTool: *names
  SendMessage: it passes a message to an agent, whose calls are hooked in their turn
  ListAgents: &jobs it looks at or stops a job that another call started
  TaskStop: *jobs
  ReportFindings: &notes it keeps notes or state of the session
  EnterPlanMode: *notes
  ExitPlanMode: *notes
  AskUserQuestion: it asks the user a question
  ScheduleWakeup: &later it schedules a prompt, whose calls are hooked in their turn
  CronCreate: *later
  CronDelete: *later
  CronList: *later
  ToolSearch: &loads it loads or describes other tools
  DeferredToolPlaceholder: *loads
unprobed:
  WebFetch: only a rule's fetch goes through it
  WebSearch: it needs the network, which a launch does not have
