# One image for both services. Build it from the repository's root: docker build -f deploy/Dockerfile .
FROM python:3.12-slim AS build
# PyTorch's CPU build. The default one adds several gigabytes of GPU libraries.
ARG PIP_EXTRA_INDEX_URL=https://download.pytorch.org/whl/cpu
WORKDIR /source
COPY . .
RUN python -m venv /opt/highstreet \
    && /opt/highstreet/bin/pip install --no-cache-dir --constraint constraints.txt ".[postgres]"

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home highstreet && install -d -o highstreet -g highstreet -m 700 /data
COPY --from=build /opt/highstreet /opt/highstreet
ENV PATH=/opt/highstreet/bin:$PATH HIGHSTREET_HOME=/data HIGHSTREET_LOG_FORMAT=json
USER 10001
VOLUME /data
EXPOSE 8443
CMD ["highstreet-server", "run", "--host", "0.0.0.0"]
