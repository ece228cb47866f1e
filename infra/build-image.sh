#!/usr/bin/env bash
# Builds localhost/voxscreen with no Docker engine and no registry, on a base made from Debian's packages.
# Arguments go to `buildah build`.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! buildah inspect --type image localhost/voxscreen-base >/dev/null 2>&1; then
    container=$(buildah from scratch)
    debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates bookworm "$(buildah mount "$container")"
    buildah commit --rm "$container" localhost/voxscreen-base
fi

# pip must trust what this machine trusts. The bundle is mounted for the build, and stays out of the image.
bundle=/etc/ssl/certs/ca-certificates.crt
buildah build --isolation chroot --pull-never --build-arg BASE=localhost/voxscreen-base \
    --volume "$bundle:$bundle:ro" --file infra/Dockerfile --tag localhost/voxscreen "$@" .
