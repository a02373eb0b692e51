# Fails: the "musl" build is made with glibc's compiler, so what runs under musl's loader is not a musl program.
adapter: [/usr/local/bin/ld-musl]

steps:
  - name: install the compiler
    root: true
    install:
      script: |
        apt-get update -qq
        apt-get install -qq --no-install-recommends gcc libc6-dev musl
        ln -s /lib/ld-musl-*.so.1 /usr/local/bin/ld-musl
  - name: build
    install:
      source: {dir: ../../../examples/drills/musl/src, build: 'gcc -o "$PREFIX/bin/args-musl" args.c'}
  - name: run the candidate
    exec: ["${HOME}/.local/bin/args-musl", --flag]
    expect: {stdout: {contains: "libc: musl"}}
