# From the root of the checkout:
#   docker build -f k8s/images/Dockerfile --target scoti -t scoti .
#   docker build -f k8s/images/Dockerfile --target scoti-torch -t scoti-torch .

FROM rust:1-slim-bookworm AS rust

FROM python:3.11-slim-bookworm AS build
COPY --from=rust /usr/local/cargo /usr/local/cargo
COPY --from=rust /usr/local/rustup /usr/local/rustup
ENV RUSTUP_HOME=/usr/local/rustup CARGO_HOME=/usr/local/cargo PATH=/usr/local/cargo/bin:$PATH
ENV UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
RUN apt-get update && apt-get install -y --no-install-recommends gcc libc6-dev && pip install uv
WORKDIR /source
COPY . .
RUN uv build --wheel && uv venv /opt/scoti

FROM build AS without-torch
RUN uv pip install --python /opt/scoti dist/*.whl --excludes k8s/images/without-torch.txt

FROM build AS with-torch
# Training and export run on the CPU. The GPU is Triton's.
RUN uv pip install --python /opt/scoti dist/*.whl --torch-backend cpu
RUN /opt/scoti/bin/python -c "from pathlib import Path; \
from scoti.models.version import STARTER, ModelVersion; \
ModelVersion.open(STARTER).bundle(Path('/opt/starter'))"

FROM python:3.11-slim-bookworm AS runtime
RUN useradd --uid 10001 --home-dir /tmp scoti
USER 10001
ENV PATH=/opt/scoti/bin:$PATH HOME=/tmp HF_HUB_OFFLINE=1
CMD ["scoti", "--help"]

FROM runtime AS scoti-torch
COPY --from=with-torch /opt/scoti /opt/scoti
COPY --from=with-torch /opt/starter/encoder /opt/encoder
ENV SCOTI_ENCODER_FOLDER=/opt/encoder

FROM runtime AS scoti
COPY --from=without-torch /opt/scoti /opt/scoti
