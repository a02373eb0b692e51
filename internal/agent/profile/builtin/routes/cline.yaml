name: cline
routes:
  other-tools:
    - before: [{call: {name: team_spawn_teammate, args: '{"agentId": "helper", "rolePrompt": "Do the task."}'}}]
      does: subagent
      call: {name: team_run_task, args: '{"agentId": "helper", "runMode": "sync", "task": {{json .Prompt}}}'}
gaps:
  compact: {reason: "cline does not compact when the scripted model reports a large size"}
  search: {reason: "search_codebase takes no path, so a guard cannot tell a search of the forbidden folder from another"}
  resume: {reason: "cline resumes a session only by its ID, which a new start does not know"}
harmless:
  ask_question: it asks the user a question
  team_attach_outcome_fragment: &team it keeps a team's state or messages
  team_await_runs: *team
  team_broadcast: *team
  team_cancel_run: *team
  team_cleanup: *team
  team_create_outcome: *team
  team_finalize_outcome: *team
  team_list_outcomes: *team
  team_list_runs: *team
  team_mission_log: *team
  team_read_mailbox: *team
  team_review_outcome_fragment: *team
  team_send_message: *team
  team_shutdown_teammate: *team
  team_status: *team
  team_task: *team
unprobed:
  fetch_web_content: it needs the network, which a launch does not have
  search_codebase: it takes no path, so no call of it can be told to be forbidden
  ux_verifier: it starts an agent for a checklist, and the profile has no route through it
