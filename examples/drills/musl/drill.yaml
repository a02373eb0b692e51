# One candidate, built for glibc and for musl. The musl build starts through musl's loader, as an adapter.
# Both cases record the same argv, and `hookcanary verify latest` checks the records.
matrix:
  adapters:
    glibc: []
    musl: [/usr/local/bin/ld-musl]

steps:
  - name: install the compilers
    root: true
    install:
      script: |
        apt-get update -qq
        apt-get install -qq --no-install-recommends gcc libc6-dev musl-tools
        ln -s /lib/ld-musl-*.so.1 /usr/local/bin/ld-musl
      binaries: [gcc, musl-gcc, ld-musl]
  - name: build both
    install:
      source:
        dir: ./src
        build: |
          gcc -o "$PREFIX/bin/args-glibc" args.c
          musl-gcc -o "$PREFIX/bin/args-musl" args.c
      binaries: [args-glibc, args-musl]
  - name: run the candidate
    exec: ["${HOME}/.local/bin/args-${CANARY_ADAPTER}", --flag, two words, "$(not run); *", ""]
    expect:
      stdout:
        equals: |
          libc: ${CANARY_ADAPTER}
          [--flag]
          [two words]
          [$(not run); *]
          []
