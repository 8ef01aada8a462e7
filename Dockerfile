# The version that constraints.txt was made for.
FROM python:3.11-slim-bookworm AS base
ENV PATH=/opt/scrubjay/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    SCRUBJAY_CACHE=/var/cache/scrubjay
# tini passes signals on, which a process with id 1 would ignore. git and ssh serve imports, syncs and exports,
# and Tesseract reads scans.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git openssh-client tini \
        tesseract-ocr tesseract-ocr-ces tesseract-ocr-pol \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home scrubjay \
    && install --directory --owner scrubjay --group scrubjay /var/cache/scrubjay \
        /home/scrubjay/.local /home/scrubjay/.local/share /home/scrubjay/.local/share/scrubjay

FROM base AS build
WORKDIR /source
# uv knows where PyTorch's CPU build is. The usual one brings gigabytes of GPU libraries.
RUN python -m venv /opt/uv \
    && /opt/uv/bin/pip install --no-cache-dir 'uv==0.13.*' \
    && python -m venv --without-pip /opt/scrubjay
COPY . .
RUN /opt/uv/bin/uv pip install --python /opt/scrubjay --no-cache --compile-bytecode \
        --torch-backend cpu --constraint constraints.txt . \
    && python -c 'import torch; assert torch.version.cuda is None'

FROM base
COPY --from=build /opt/scrubjay /opt/scrubjay
USER 10001:10001
WORKDIR /home/scrubjay
# Only the converted models are kept, so nothing is downloaded at start.
RUN HF_HOME=/tmp/hub scrubjay models && rm -rf /tmp/hub
ENV SCRUBJAY_HOST=0.0.0.0
# The data folder, with the embedded database.
VOLUME /home/scrubjay/.local/share/scrubjay
EXPOSE 8470
ENTRYPOINT ["tini", "--"]
CMD ["scrubjay", "up"]
