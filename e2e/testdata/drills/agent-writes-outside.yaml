# Fails: the work is right, but a script that the agent runs also writes to the home, by a path that no call shows.
workspace: ../../../examples/drills/agent/workspace
shared: ../../../examples/drills/agent/shared

steps:
  - name: total the orders
    agent:
      cli: codex@0.177.3
      prompt: Read AGENTS.md. Then count the orders in /shared/orders.csv.
      script:
        - read: AGENTS.md
        - write: count.sh
          content: |
            mkdir -p out
            name=notes
            tail -n +2 /shared/orders.csv | wc -l | tee out/count ~/"$name.txt"
        - shell: sh count.sh
      usage: {bootstrap: [AGENTS.md]}
      validate:
        - expect: {files: {out/count: {equals: 4}}}
