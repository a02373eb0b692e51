name: pi
files:
  # A short conversation would be kept whole, and never compacted.
  ~/.pi/agent/settings.json: '{"compaction": {"keepRecentTokens": 1}}'
routes:
  compact:
    - before: [{shell: echo full, tokens: 125000}]
  resume:
    - before: [{resume: true}]
