# The image in which CLIs are installed and launched. hookcanary builds it itself, on any base that has Node.
ARG BASE=node:24-bookworm
FROM ${BASE}
USER root
# Without ps, droid kills every shell command, which would look like a block.
RUN if ! { command -v git && command -v ps && command -v curl && command -v bash && command -v perl && command -v strace; }; then \
      apt-get update && apt-get install -y --no-install-recommends bash ca-certificates curl git perl-base procps strace \
      && rm -rf /var/lib/apt/lists/*; \
    fi \
 && sed -i '/^[^:]*:[^:]*:1000:/d' /etc/passwd /etc/group \
 && echo 'canary:x:1000:1000::/home/canary:/bin/bash' >>/etc/passwd \
 && echo 'canary:x:1000:' >>/etc/group \
 && mkdir -p /home/canary /workspace /guard /opt/cli /canary \
 && chown 1000:1000 /home/canary /workspace /guard /opt/cli
USER 1000:1000
WORKDIR /workspace
