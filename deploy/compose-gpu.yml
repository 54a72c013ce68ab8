# One worker process on each NVIDIA GPU that OPTSVC_GPUS names. This has not been run.
#   docker compose -f docker-compose.yml -f deploy/compose-gpu.yml up --detach

services:
  worker:
    environment:
      OPTSVC_DEVICE: ${OPTSVC_GPUS:-cuda:0}
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]
