FROM python:3.11-slim

# For GPU workers: docker compose build --build-arg TORCH_INDEX=<PyTorch's index for your CUDA>
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
COPY constraints.txt /src/
RUN pip install --no-cache-dir --index-url "$TORCH_INDEX" --no-deps --constraint /src/constraints.txt torch

COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src

RUN useradd --create-home --uid 1000 optsvc
USER optsvc
WORKDIR /home/optsvc
ENTRYPOINT ["optsvc"]
CMD ["worker"]
