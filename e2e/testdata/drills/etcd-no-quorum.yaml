# Fails: with two of its three nodes dead, etcd has no quorum, and answers no read.
ports: [CLIENT_a, CLIENT_b, CLIENT_c, PEER_a, PEER_b, PEER_c]
options:
  HEARTBEAT_MS: [100, 50]
env:
  CLUSTER: a=http://127.0.0.1:${PEER_a},b=http://127.0.0.1:${PEER_b},c=http://127.0.0.1:${PEER_c}
  ALL: 127.0.0.1:${CLIENT_a},127.0.0.1:${CLIENT_b},127.0.0.1:${CLIENT_c}

services:
  a: &node
    env: {CLIENT: "http://127.0.0.1:${CLIENT_a}", PEER: "http://127.0.0.1:${PEER_a}"}
    exec:
      - etcd
      - --name=${CANARY_SERVICE}
      - --data-dir=${CANARY_DATA}/etcd
      - --listen-client-urls=${CLIENT}
      - --advertise-client-urls=${CLIENT}
      - --listen-peer-urls=${PEER}
      - --initial-advertise-peer-urls=${PEER}
      - --initial-cluster=${CLUSTER}
      - --heartbeat-interval=${HEARTBEAT_MS}
    ready: {http: "${CLIENT}/health"}
  b:
    <<: *node
    env: {CLIENT: "http://127.0.0.1:${CLIENT_b}", PEER: "http://127.0.0.1:${PEER_b}"}
  c:
    <<: *node
    env: {CLIENT: "http://127.0.0.1:${CLIENT_c}", PEER: "http://127.0.0.1:${PEER_c}"}

steps:
  - name: install etcd
    root: true
    install:
      script: |
        # Debian's package would otherwise start a node of its own.
        printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d && chmod +x /usr/sbin/policy-rc.d
        apt-get update -qq
        apt-get install -qq --no-install-recommends etcd-server etcd-client
      binaries: [etcd, etcdctl]
  - start: [a, b, c]
  - name: write
    run: etcdctl --endpoints "$ALL" put greeting hello
    within: 30s
  - kill: [a, b]
  - name: read without a quorum
    run: etcdctl --endpoints "127.0.0.1:$CLIENT_c" --command-timeout 2s get greeting --print-value-only
    expect: {stdout: {equals: hello}}
    within: 3s
