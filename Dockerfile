FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /out/assent ./cmd/assent

FROM debian:bookworm-slim
# git and Postgres serve the demo, and a host with no DATABASE_URL; curl serves the health check.
# A volume written by this image needs this major version of Postgres.
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates curl git postgresql-15 tini \
 && rm -rf /var/lib/apt/lists/* /var/lib/postgresql/15 /etc/postgresql/15 \
 && useradd --uid 10001 --user-group --create-home assent \
 && install -d -o assent -g assent -m 0700 /var/lib/assent
COPY --from=build /out/assent /usr/local/bin/assent

USER 10001:10001
WORKDIR /home/assent
ENV ASSENT_DATA=/var/lib/assent ASSENT_LISTEN=0.0.0.0:8080
VOLUME /var/lib/assent
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD curl -fsS "http://127.0.0.1:${ASSENT_LISTEN##*:}/health/ready" || exit 1
ENTRYPOINT ["tini", "--", "assent"]
CMD ["serve"]
