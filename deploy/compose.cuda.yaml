# docker compose -f deploy/compose.yaml -f deploy/compose.cuda.yaml up --detach
services:
  roundzero:
    build:
      args:
        DEVICE: cuda
    image: roundzero:cuda
    gpus: all
