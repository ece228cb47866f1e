# One image for all five services. Any base with Python 3.11+ and its venv module will do.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml constraints.txt ./
# The dependencies have a layer of their own, so that a change to the code does not fetch them again.
# What only `train` and `evaluate` use stays out. matplotlib comes without its own, for a font that it carries.
RUN python3 -m venv /opt/voxscreen \
    && python3 -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" >requirements.txt \
    && sed -Ei '/^(matplotlib|scikit-learn|scipy)[>=]/d' requirements.txt \
    && /opt/voxscreen/bin/pip install --no-cache-dir --constraint constraints.txt --requirement requirements.txt \
    && echo matplotlib >fonts.txt \
    && /opt/voxscreen/bin/pip install --no-cache-dir --constraint constraints.txt --no-deps --requirement fonts.txt
COPY LICENSE README.md ./
COPY services services
RUN /opt/voxscreen/bin/pip install --no-cache-dir --no-deps .
# The speech encoder is in the image, so that no service needs the network. These reach the hub's client.
ARG HF_ENDPOINT=https://huggingface.co
ARG HF_HUB_DISABLE_XET=1
ARG HF_HUB_DOWNLOAD_TIMEOUT=300
ARG HF_HUB_ETAG_TIMEOUT=300
RUN --mount=type=cache,target=/root/.cache/huggingface \
    VOXSCREEN_ENCODER_DIR=/opt/voxscreen/encoder /opt/voxscreen/bin/voxscreen fetch-encoder

FROM ${BASE}
# A new named volume takes its owner from the folder that it is first mounted on.
RUN useradd --uid 10001 --user-group --no-log-init --home-dir /tmp --shell /usr/sbin/nologin voxscreen \
    && for volume in secrets database-secret storage-secrets minio-secrets signing-keys objects mail certificates \
        gateway-secrets data-manager-secrets signal-worker-secrets ml-worker-secrets notifier-secrets; do \
        install -d -o 10001 -g 10001 "/volumes/$volume"; \
    done \
    && install -d -o 10001 -g 10001 -m 700 /data
COPY --from=build /opt/voxscreen /opt/voxscreen
ENV PATH=/opt/voxscreen/bin:/usr/local/bin:/usr/bin:/bin \
    HOME=/tmp \
    PYTHONUNBUFFERED=1 \
    VOXSCREEN_DATA_DIR=/data \
    VOXSCREEN_ENCODER_DIR=/opt/voxscreen/encoder
USER 10001:10001
WORKDIR /tmp
EXPOSE 8000
CMD ["voxscreen", "serve", "--host", "0.0.0.0"]
