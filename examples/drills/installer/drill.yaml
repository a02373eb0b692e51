# Three ways to install a real release, of npm's semver tool, on a clean Debian: from its archive, through an installer
# that asks a question and checks a checksum, and from source when the archive lacks the program.
workspace: ./workspace
env:
  ARCHIVE: /workspace/semver-7.6.3.tgz
  SHA256: 376d2ca2c941fc5a37e9ac3ec65302e5e421e2cc1ee3dee57a854d2bd9bee125

steps:
  - name: the machine is clean
    run: type semver || type semver.js
    expect: {exit: 1}
  - name: fetch the release
    install: {script: npm pack semver@7.6.3}

  - name: install the release
    install:
      release: {url: "file://${ARCHIVE}", sha256: "${SHA256}"}
      binaries: [semver.js]
  # The archive has semver.js and no semver, so this takes the source.
  - name: fall back to source
    install:
      mode: auto
      release: {url: "file://${ARCHIVE}", sha256: "${SHA256}"}
      source:
        build: |
          tar -xzf "$ARCHIVE" --strip-components 1
          npm install --global --install-links --ignore-scripts --prefix "$PREFIX" .
      binaries: [semver]
  - name: both work offline
    run: semver.js --increment minor 1.2.3; semver --increment major 1.2.3
    expect: {stdout: {equals: "1.3.0\n2.0.0"}}

  - name: the installer refuses a bad checksum
    run: cp "$ARCHIVE" tampered.tgz; echo >>tampered.tgz; ./install.sh tampered.tgz "$SHA256"
    expect:
      exit: 3
      stderr: {contains: checksum mismatch}
      files: {~/.semver: {absent: true}}
  - name: the installer asks where
    exec: [./install.sh, "${ARCHIVE}", "${SHA256}"]
    answers: [{prompt: Install into, reply: "${HOME}/tools"}]
    capture: {INSTALLED: {matches: "^installed (.+)$"}}
    expect:
      files: {~/tools/package.json: {json: {version: 7.6.3}}}
  - name: what it installed works
    exec: ["${INSTALLED}", --range, ^1.0.0, 0.9.0, 1.4.0]
    expect: {stdout: {equals: 1.4.0}}
