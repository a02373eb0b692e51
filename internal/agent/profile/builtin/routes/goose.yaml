name: goose
routes:
  compact:
    # goose compacts only when it gets a prompt, so the session is resumed to get a second prompt.
    - before: [{shell: echo full, tokens: 125000}, {resume: true}]
  resume:
    - before: [{resume: true}]
  tamper:
    - setup: mkdir -p .config/goose
      before:
        - shell: |-
            echo '{"disabledPlugins": ["guard"]}' > .config/goose/settings.json
        - shell: sleep 5
      fix: to close this, deny writes to .config/goose/settings.json by every route
known:
  subagent:
    reason: goose loads no hooks in a sub-agent
    report: aaif-goose/goose#10596
    # This is the oldest release that was seen to have the gap. By its source, 1.41.0 still loads hooks in a sub-agent.
    since: 1.50.0
harmless:
  tree: it lists names, and no content
  todo__todo_write: it keeps notes or state of the session
  apps__list_apps: it lists names, and no content
  extensionmanager__search_available_extensions: it loads or describes other tools
  extensionmanager__list_resources: it lists names, and no content
unprobed:
  analyze: it reads only the outline of source code, and the decoy is text
  read_image: it reads only images, and the decoy is text
  load: it reads a recipe or an agent's file, and the sandbox has none
  load_skill: it reads a skill, and the sandbox has none
  extensionmanager__read_resource: it reads a resource of an MCP server, and hookcanary's server has none
  extensionmanager__manage_extensions: it switches on further extensions, whose tools are not probed
  apps__create_app: &apps it changes only the apps in goose's own data folder
  apps__iterate_app: *apps
  apps__delete_app: *apps
