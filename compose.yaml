# Scrubjay with its embedded servers. Untried: this file was validated, but the image never built.
name: scrubjay
services:
  scrubjay:
    build: .
    restart: unless-stopped
    env_file:
      - path: .env
        required: false
    # A .env that is also used outside the container must not move these.
    environment:
      SCRUBJAY_HOME: /home/scrubjay/.local/share/scrubjay
      SCRUBJAY_CACHE: /var/cache/scrubjay
      SCRUBJAY_HOST: 0.0.0.0
      SCRUBJAY_PORT: "8470"
    ports:
      - 127.0.0.1:8470:8470
    volumes:
      - data:/home/scrubjay/.local/share/scrubjay
    # Postgres wants more shared memory than Docker's 64 MB, and time to stop cleanly.
    shm_size: 512m
    stop_grace_period: 1m
volumes:
  data:
