# Fails: the digest is that of another archive. Not even auto may go on to the source.
steps:
  - name: fetch the release
    install: {script: npm pack semver@7.6.3}
  - name: install the release
    install:
      mode: auto
      release:
        url: file:///workspace/semver-7.6.3.tgz
        sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855
      source: {build: 'npm install --global --prefix "$PREFIX" /workspace/semver-7.6.3.tgz'}
      binaries: [semver]
  - run: semver 1.2.3
