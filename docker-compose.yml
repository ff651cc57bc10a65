# The scaled-out roles behind Caddy. Settings go in .env: see docs/deployment.md.
name: artifactbridge

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-role: &role
  <<: *service
  build: .
  init: true
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    ARTIFACTBRIDGE_PUBLIC_URL: &public-url ${ARTIFACTBRIDGE_PUBLIC_URL:-https://localhost}
    # The usual addresses of host.docker.internal, on Linux and in Docker Desktop.
    ARTIFACTBRIDGE_PRIVATE_NETWORKS: ${ARTIFACTBRIDGE_PRIVATE_NETWORKS-172.17.0.1,192.168.65.254}
    DATABASE_URL: postgres://artifactbridge@postgres:5432/artifactbridge
    PGPASSFILE: /passwords/pgpass
    REDIS_URL: redis://redis:6379/0
  volumes:
    # The keys are made here on the first start, and every role reads the same ones.
    - data:/data
    - passwords:/passwords:ro
  networks: [default, stores]
  # An agent on this machine is at http://host.docker.internal:PORT.
  extra_hosts: ["host.docker.internal:host-gateway"]

x-background-role: &background-role
  <<: *role
  depends_on:
    web: {condition: service_healthy}
  healthcheck:
    test: [CMD-SHELL, "find /tmp/heartbeat -mmin -1 | grep -q ."]
    interval: 10s
    start_period: 60s

services:
  # It migrates and logs the first admin's link. Its health check is the image's.
  web:
    <<: *role
    command: [web, --host, 0.0.0.0, --workers, "${WEB_WORKERS:-2}"]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  worker:
    <<: *background-role
    command: [worker, --heartbeat, /tmp/heartbeat]

  scheduler:
    <<: *background-role
    command: [scheduler, --heartbeat, /tmp/heartbeat]

  caddy:
    <<: *service
    image: caddy:2
    environment:
      ARTIFACTBRIDGE_PUBLIC_URL: *public-url
    ports: ["80:80", "443:443"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - caddy:/data
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:2019/config/"]
      interval: 10s

  # Runs once, so that no installation has a password that another knows.
  passwords:
    image: postgres:17
    entrypoint: [sh, /make-password.sh, /passwords, "10001"]
    network_mode: none
    volumes:
      - ./deploy/make-password.sh:/make-password.sh:ro
      - passwords:/passwords

  postgres:
    <<: *service
    image: postgres:17
    command: [postgres, -c, max_connections=300]
    shm_size: 256m
    environment:
      POSTGRES_USER: artifactbridge
      POSTGRES_PASSWORD_FILE: /passwords/postgres
    volumes:
      - postgres:/var/lib/postgresql/data
      - passwords:/passwords:ro
    networks: [stores]
    depends_on:
      passwords: {condition: service_completed_successfully}
    healthcheck:
      # Over TCP, which stays closed while the image first sets the database up.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, artifactbridge]
      interval: 3s
      start_period: 60s

  # It only carries wake-up calls, so it keeps nothing on disk.
  redis:
    <<: *service
    image: redis:7.2
    command: [redis-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, allkeys-lru]
    networks: [stores]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 3s

networks:
  stores:
    internal: true

volumes:
  caddy:
  data:
  passwords:
  postgres:
