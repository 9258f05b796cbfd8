# /etc/roundzero holds roundzero.ini, with state_dir = /var/lib/roundzero, and belongs to user 10001.
#   docker compose -f deploy/compose.yaml run --rm roundzero doctor
#   docker compose -f deploy/compose.yaml up --detach
name: roundzero

services:
  roundzero:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: roundzero
    pull_policy: build
    volumes:
      # The folder, so that a replaced password file is seen.
      - ${ROUNDZERO_ETC:-/etc/roundzero}:/etc/roundzero:ro
      - state:/var/lib/roundzero
    tmpfs:
      - /tmp
    shm_size: 1g
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    init: true
    restart: unless-stopped
    stop_grace_period: 2m # for the review in hand

volumes:
  state:
