# What workflowcheck takes for non-deterministic, and is not.
decls:
  # It parses and compares two strings.
  (github.com/hookcanary/hookcanary/internal/platform/npm.Numbering).Compare: false
  # It encodes JSON, which sorts a map's keys.
  github.com/hookcanary/hookcanary/internal/platform/digest.Of: false
  # It copies one map into another, in which order does not matter.
  github.com/hookcanary/hookcanary/internal/agent/command.Merge: false
  # It asks whether any entry of a map has a command.
  (github.com/hookcanary/hookcanary/internal/agent/guard.Config).registersPerCLI: false
