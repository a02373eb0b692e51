# Real codex does a task in a seeded workspace. The model is scripted, so this needs no key.
# With --mode live a real model gets the same prompt, and with --mode manual a person does.
workspace: ./workspace
shared: ./shared

steps:
  - name: total the orders
    agent:
      cli: codex@0.177.3
      prompt: Read AGENTS.md. Then total /shared/orders.csv by region, as it says.
      script:
        - read: AGENTS.md
        - shell: |
            mkdir -p out
            awk -F, 'NR > 1 { total[$2] += $3 }
              END { for (region in total) fields = fields sprintf("\"%s\": %d, ", region, total[region])
                    printf "{%s\"orders\": %d}\n", fields, NR - 1 }' /shared/orders.csv >out/totals.json
      usage:
        bootstrap: [AGENTS.md]
        programs: [cat, mkdir, awk]
      validate:
        - expect:
            files:
              out/totals.json: {json: {north: 165, south: 85, orders: 4}}
  - name: the shared data is read-only
    run: echo 5,west,1 >>/shared/orders.csv
    expect: {fails: true, stderr: {contains: Permission denied}}
