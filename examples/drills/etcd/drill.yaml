# A three-node etcd from Debian keeps its data through the loss of any one node, and through a full restart.
ports: [CLIENT_a, CLIENT_b, CLIENT_c, PEER_a, PEER_b, PEER_c]
options:
  HEARTBEAT_MS: [100, 50]
  GREETING: [hello, "two words", "zażółć"]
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
    run: etcdctl --endpoints "$ALL" put greeting "$GREETING" --write-out json
    capture: {REVISION: {json: header.revision}}
    within: 30s

  - kill: a
  - name: read without a
    run: etcdctl --endpoints "127.0.0.1:$CLIENT_b" get greeting --print-value-only
    expect: {stdout: {equals: "${GREETING}"}}
    within: 30s
  - name: write without a
    run: etcdctl --endpoints "127.0.0.1:$CLIENT_c" put missed "while a was down"
    within: 30s
  - restart: a
  - kill: b
  - name: a has caught up
    run: etcdctl --endpoints "127.0.0.1:$CLIENT_a" get missed --print-value-only
    expect: {stdout: {equals: while a was down}}
    within: 30s

  - restart: [a, b, c]
  - name: the data is still there
    run: etcdctl --endpoints "$ALL" get greeting --write-out json
    expect: {json: {count: 1, kvs.0.mod_revision: "${REVISION}"}}
    within: 30s

  - name: health
    run: curl -sS "http://127.0.0.1:$CLIENT_b/health"
    expect: {json: {health: true}}
    within: 30s
  - name: metrics
    run: curl -sS "http://127.0.0.1:$CLIENT_c/metrics"
    expect: {stdout: {matches: "^etcd_server_has_leader 1$"}}
    within: 30s

  - name: add a user
    run: etcdctl --endpoints "$ALL" user add root
    answers:
      - {prompt: "Password of root:", reply: drill}
      - {prompt: again for confirmation, reply: drill}
    timeout: 1m
  - name: turn auth on
    run: etcdctl --endpoints "$ALL" auth enable
  - name: no credentials are refused
    run: etcdctl --endpoints "$ALL" get greeting
    expect: {fails: true, stderr: {contains: user name is empty}}
    within: 10s
  - name: credentials are taken
    run: etcdctl --endpoints "$ALL" --user root:drill get greeting --print-value-only
    expect: {stdout: {equals: "${GREETING}"}}
    within: 30s
