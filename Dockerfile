FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /out/assent ./cmd/assent

FROM debian:bookworm-slim
# git and Postgres serve the demo, and a host with no DATABASE_URL; curl serves the health check.
# A volume written by this image needs this major version of the server. The clients are for backup and
# restore, and match the server in docker-compose.yml. Only PostgreSQL's own repository has both.
ARG DEBIAN_FRONTEND=noninteractive
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates curl git postgresql-common tini \
 && /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y \
 && apt-get install -y --no-install-recommends postgresql-15 postgresql-client-17 \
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
