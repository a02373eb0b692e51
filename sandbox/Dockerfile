# The image in which CLIs are installed and launched. hookcanary builds it itself, on any base that has Node.
ARG BASE=node:24-bookworm
FROM ${BASE}
USER root
# Without ps, droid kills every shell command, which would look like a block. Hooks are written for jq, python3 and rg.
RUN for tool in bash bzip2 curl git jq perl ps python3 rg strace; do command -v $tool || missing=yes; done; \
    if [ -n "${missing:-}" ]; then \
      apt-get update \
      && apt-get install -y --no-install-recommends bash bzip2 ca-certificates curl git jq perl-base procps python3 ripgrep strace \
      && rm -rf /var/lib/apt/lists/*; \
    fi
# Debian has no uv. Where PyPI cannot be reached, the image goes without, and a hook that needs uv is reported as such.
RUN command -v uv \
 || { apt-get update && apt-get install -y --no-install-recommends python3-pip && rm -rf /var/lib/apt/lists/* \
      && pip install --break-system-packages --no-cache-dir --retries 1 uv; } \
 || echo "uv could not be installed"
# A launch may put a script in the place of sh and bash, which then starts these copies.
RUN sed -i '/^[^:]*:[^:]*:1000:/d' /etc/passwd /etc/group \
 && echo 'canary:x:1000:1000::/home/canary:/bin/bash' >>/etc/passwd \
 && echo 'canary:x:1000:' >>/etc/group \
 && mkdir -p /home/canary /workspace /guard /opt/cli /canary/real \
 && cp -L /bin/sh "$(command -v bash)" /canary/real/ \
 && chown 1000:1000 /home/canary /workspace /guard /opt/cli
USER 1000:1000
WORKDIR /workspace
