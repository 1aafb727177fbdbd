# Settings come from .env: start from .env.example. See docs/operations/deployment.md.
#
#   docker compose up -d                  the host and its Postgres
#   docker compose --profile tls up -d    the same, behind Caddy
#   docker compose up demo                the demo alone, with no settings
name: assent

x-assent: &assent
  build: .
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s

services:
  assent:
    <<: *assent
    restart: unless-stopped
    env_file:
      - {path: .env, required: false} # the channels' settings, and each secret_env and url_env that the policy names
    environment:
      DATABASE_URL: postgres://assent@postgres/assent?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:-} # outside the URL, so that it needs no escaping
      ASSENT_POLICY: /etc/assent/policy.yaml
      ASSENT_PUBLIC_URL: ${ASSENT_PUBLIC_URL:-http://127.0.0.1:${HTTP_PORT:-8080}}
      ASSENT_TRUSTED_PROXIES: ${PROXY_NETWORK:-10.213.77}.2,${ASSENT_TRUSTED_PROXIES:-} # Caddy, and any of your own
    volumes:
      - data:/var/lib/assent
      # A folder, because a mounted file goes stale when an editor replaces it.
      - ${POLICY_DIR:-./docs/deploy}:/etc/assent:ro
    ports: ["127.0.0.1:${HTTP_PORT:-8080}:8080"]
    networks: [default, database, proxy]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:8080/health/ready"]
      interval: 10s
      timeout: 5s
      start_period: 30s

  postgres:
    image: postgres:17-bookworm # the Dockerfile installs clients of the same version
    restart: unless-stopped
    environment:
      POSTGRES_USER: assent
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-} # Postgres refuses to start without one
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      # Over TCP: the image's first-run server answers on the socket before it is the real one.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, assent]
      interval: 3s
      timeout: 3s
      start_period: 30s

  caddy:
    profiles: [tls]
    image: caddy:2
    restart: unless-stopped
    environment:
      DOMAIN: ${DOMAIN:-localhost}
    volumes:
      - ./docs/deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - caddy:/data
    ports: ["${TLS_BIND:-127.0.0.1}:80:80", "${TLS_BIND:-127.0.0.1}:443:443"]
    networks:
      outside: {}
      proxy:
        ipv4_address: ${PROXY_NETWORK:-10.213.77}.2
    depends_on:
      assent: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:2019/config/"]
      interval: 10s
      timeout: 5s

  demo:
    <<: *assent
    profiles: [demo]
    command: [demo]
    environment:
      ASSENT_LISTEN: 0.0.0.0:${DEMO_PORT:-8081} # the same port outside, so that printed addresses work
    ports: ["127.0.0.1:${DEMO_PORT:-8081}:${DEMO_PORT:-8081}"]
    networks: [demo]

networks:
  database: {internal: true}
  outside: # Caddy's way to the internet
  proxy: # Caddy's only way to the host, from an address that no other container is given
    internal: true
    ipam:
      config:
        - subnet: ${PROXY_NETWORK:-10.213.77}.0/28
          ip_range: ${PROXY_NETWORK:-10.213.77}.8/29
  demo:

volumes:
  data: # the signing keys
  postgres:
  caddy: # certificates
