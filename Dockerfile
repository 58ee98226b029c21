# An image for `train`, `evaluate`, `predict` and `export`. docs/installing.md shows its use.
FROM python:3.13 AS build
COPY . /src
RUN python -m venv --without-pip /opt/perceptc \
    && pip --python /opt/perceptc install --no-cache-dir /src

FROM python:3.13-slim
COPY --from=build /opt/perceptc /opt/perceptc
USER 1000
WORKDIR /data
ENTRYPOINT ["/opt/perceptc/bin/perceptc"]
