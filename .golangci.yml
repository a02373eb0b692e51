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
formatters:
  enable: [gofmt]
