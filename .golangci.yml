version: "2"
run:
  timeout: 15m
  build-tags: [full, record]
linters:
  enable: [bodyclose, depguard, errorlint, misspell, unconvert]
  settings:
    misspell:
      ignore-rules: [artefact, artefacts]
    depguard:
      rules:
        docker-stays-in-sandbox:
          files: ["!**/sandbox/*.go"]
          deny:
            - pkg: github.com/docker/
              desc: only the sandbox package talks to Docker
        temporal-stays-at-the-top:
          files: ["**/internal/**", "**/sandbox/*.go", "**/cmd/**", "!**/internal/ops/localserver/*.go", "!$test"]
          deny:
            - pkg: go.temporal.io/
              desc: only workflows, activities, worker, starter and localserver import Temporal
        internal-does-not-look-up:
          files: ["**/internal/**", "!$test"]
          deny:
            - pkg: github.com/hookcanary/hookcanary/workflows
            - pkg: github.com/hookcanary/hookcanary/activities
            - pkg: github.com/hookcanary/hookcanary/worker
            - pkg: github.com/hookcanary/hookcanary/starter
        layer-canary:
          list-mode: lax
          files: ["**/internal/canary/**", "!$test"]
          deny: &internal
            - pkg: github.com/hookcanary/hookcanary/internal/
              desc: a folder of internal/ imports only those below it; see docs/architecture.md
          allow:
            - github.com/hookcanary/hookcanary/internal/canary
            - github.com/hookcanary/hookcanary/internal/ops
            - github.com/hookcanary/hookcanary/internal/report
            - github.com/hookcanary/hookcanary/internal/deliver
            - github.com/hookcanary/hookcanary/internal/config
            - github.com/hookcanary/hookcanary/internal/agent
            - github.com/hookcanary/hookcanary/internal/record
            - github.com/hookcanary/hookcanary/internal/platform
        layer-drill:
          list-mode: lax
          files: ["**/internal/drill/**", "!$test"]
          deny: *internal
          allow:
            - github.com/hookcanary/hookcanary/internal/drill
            - github.com/hookcanary/hookcanary/internal/ops
            - github.com/hookcanary/hookcanary/internal/report
            - github.com/hookcanary/hookcanary/internal/deliver
            - github.com/hookcanary/hookcanary/internal/config
            - github.com/hookcanary/hookcanary/internal/agent
            - github.com/hookcanary/hookcanary/internal/record
            - github.com/hookcanary/hookcanary/internal/platform
        layer-docs:
          list-mode: lax
          files: ["**/internal/docs/**", "!$test"]
          deny: *internal
          allow:
            - github.com/hookcanary/hookcanary/internal/docs
            - github.com/hookcanary/hookcanary/internal/ops
            - github.com/hookcanary/hookcanary/internal/report
            - github.com/hookcanary/hookcanary/internal/deliver
            - github.com/hookcanary/hookcanary/internal/config
            - github.com/hookcanary/hookcanary/internal/agent
            - github.com/hookcanary/hookcanary/internal/record
            - github.com/hookcanary/hookcanary/internal/platform
        layer-ops:
          list-mode: lax
          files: ["**/internal/ops/**", "!$test"]
          deny: *internal
          allow:
            - github.com/hookcanary/hookcanary/internal/ops
            - github.com/hookcanary/hookcanary/internal/report
            - github.com/hookcanary/hookcanary/internal/deliver
            - github.com/hookcanary/hookcanary/internal/config
            - github.com/hookcanary/hookcanary/internal/agent
            - github.com/hookcanary/hookcanary/internal/record
            - github.com/hookcanary/hookcanary/internal/platform
        layer-report:
          list-mode: lax
          files: ["**/internal/report/**", "!$test"]
          deny: *internal
          allow:
            - github.com/hookcanary/hookcanary/internal/report
            - github.com/hookcanary/hookcanary/internal/deliver
            - github.com/hookcanary/hookcanary/internal/config
            - github.com/hookcanary/hookcanary/internal/agent
            - github.com/hookcanary/hookcanary/internal/record
            - github.com/hookcanary/hookcanary/internal/platform
        layer-deliver:
          list-mode: lax
          files: ["**/internal/deliver/**", "!$test"]
          deny: *internal
          allow:
            - github.com/hookcanary/hookcanary/internal/deliver
            - github.com/hookcanary/hookcanary/internal/config
            - github.com/hookcanary/hookcanary/internal/agent
            - github.com/hookcanary/hookcanary/internal/record
            - github.com/hookcanary/hookcanary/internal/platform
        layer-config:
          list-mode: lax
          files: ["**/internal/config/**", "!$test"]
          deny: *internal
          allow:
            - github.com/hookcanary/hookcanary/internal/config
            - github.com/hookcanary/hookcanary/internal/agent
            - github.com/hookcanary/hookcanary/internal/record
            - github.com/hookcanary/hookcanary/internal/platform
        layer-agent:
          list-mode: lax
          files: ["**/internal/agent/**", "!$test"]
          deny: *internal
          allow:
            - github.com/hookcanary/hookcanary/internal/agent
            - github.com/hookcanary/hookcanary/internal/record
            - github.com/hookcanary/hookcanary/internal/platform
        layer-record:
          list-mode: lax
          files: ["**/internal/record/**", "!$test"]
          deny: *internal
          allow:
            - github.com/hookcanary/hookcanary/internal/record
            - github.com/hookcanary/hookcanary/internal/platform
        layer-platform:
          list-mode: lax
          files: ["**/internal/platform/**", "!$test"]
          deny: *internal
          allow:
            - github.com/hookcanary/hookcanary/internal/platform
formatters:
  enable: [gofmt]
