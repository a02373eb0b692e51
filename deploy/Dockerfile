# hookcanary and the temporal CLI. From the repository's root: docker build -f deploy/Dockerfile -t hookcanary .
# Unverified on the three default images; it has been built only on local stand-ins for them.
ARG GO_IMAGE=golang:1.26-bookworm
ARG TEMPORAL_IMAGE=temporalio/temporal:1.7.0
# The sandboxes' own default base, so the host pulls it once. It has git and curl, and Node for a docs validator.
ARG BASE=node:24-bookworm

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 make build

FROM ${TEMPORAL_IMAGE} AS temporal

FROM ${BASE}
USER root
# The project is mounted from the host, where it has another owner.
RUN git config --system safe.directory '*' \
 && mkdir -p /project /work /home/hookcanary \
 && chown 1000:1000 /work /home/hookcanary
COPY --from=temporal /usr/local/bin/temporal /usr/local/bin/
COPY --from=build /src/bin/hookcanary /usr/local/bin/
ENV CANARY_WORK=/work HOME=/home/hookcanary
USER 1000:1000
WORKDIR /project
ENTRYPOINT ["hookcanary"]
CMD ["serve"]
