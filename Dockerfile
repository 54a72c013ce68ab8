FROM python:3.11-slim

COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src

RUN useradd --create-home --uid 1000 optsvc
USER optsvc
WORKDIR /home/optsvc
ENTRYPOINT ["optsvc"]
CMD ["worker"]
