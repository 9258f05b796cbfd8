# From the repository's root:
#   docker build -f deploy/Dockerfile -t roundzero .
#   docker build -f deploy/Dockerfile -t roundzero:cuda --build-arg DEVICE=cuda .
# The full image, since the Java grammar is compiled as it is installed.
FROM python:3.15 AS build
ARG DEVICE=cpu
WORKDIR /source
COPY setup.cfg pyproject.toml requirements.lock README.md LICENSE ./
COPY bot bot
COPY models models
# torch's default build brings its own CUDA libraries, so both images share one base.
RUN case "$DEVICE" in \
      cpu) export UV_TORCH_BACKEND=cpu ;; \
      cuda) ;; \
      *) echo "DEVICE is cpu or cuda." >&2; exit 1 ;; \
    esac \
 && python -m venv /opt/installer \
 && /opt/installer/bin/pip install --no-cache-dir uv==0.14.0 \
 && python -m venv --without-pip /opt/roundzero \
 && /opt/installer/bin/uv pip install --python /opt/roundzero --no-cache --compile-bytecode \
      --constraint requirements.lock .

FROM python:3.15-slim
# Debian keeps only the newest build of each package, so a pinned one would soon be gone.
# hadolint ignore=DL3008
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git libgomp1 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --home-dir /var/lib/roundzero --shell /usr/sbin/nologin roundzero \
 && install --directory --owner roundzero --group roundzero --mode 700 /var/lib/roundzero
COPY --from=build /opt/roundzero /opt/roundzero
ENV PATH=/opt/roundzero/bin:$PATH \
    ROUNDZERO_CONFIG=/etc/roundzero/roundzero.ini
USER 10001:10001
WORKDIR /var/lib/roundzero
VOLUME /var/lib/roundzero
HEALTHCHECK --start-period=60s \
  CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 9464); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["roundzero"]
CMD ["serve"]
