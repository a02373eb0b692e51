# Publishes the image of deploy/Dockerfile. Pulling it is the remedy when reports call the build stale.
# Set the repository variables IMAGE (the full name, without a tag) and IMAGE_REGISTRY (its host). GitHub's own
# registry needs no secrets; another needs REGISTRY_USER and REGISTRY_TOKEN.
# Unverified: actionlint accepts this workflow, but it has never run on GitHub.
name: image

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read
  packages: write

concurrency: image

jobs:
  publish:
    if: vars.IMAGE != '' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      IMAGE: ${{ vars.IMAGE }}
      IMAGE_REGISTRY: ${{ vars.IMAGE_REGISTRY }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build
        run: |
          : "${IMAGE:?set this repository variable}" "${IMAGE_REGISTRY:?set this repository variable}"
          docker build -f deploy/Dockerfile -t "$IMAGE:latest" -t "$IMAGE:${GITHUB_SHA::12}" .
      - name: Check that it starts and knows its own commit
        run: |
          docker run --rm "$IMAGE:latest" --version | grep -F "${GITHUB_SHA::12}"
          docker run --rm --entrypoint temporal "$IMAGE:latest" --version
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.IMAGE_REGISTRY }}
          username: ${{ secrets.REGISTRY_USER || github.actor }}
          password: ${{ secrets.REGISTRY_USER == '' && github.token || secrets.REGISTRY_TOKEN }}
      - name: Publish
        run: docker push --all-tags "$IMAGE"
