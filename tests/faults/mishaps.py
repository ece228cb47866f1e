"""Disks that fill, and servers that freeze."""

import errno
import os
import signal
import subprocess
from contextlib import contextmanager, suppress

import psutil
import pytest


@contextmanager
def small_disk(folder, size_mb=64):
    """A file system of its own where that is allowed, and otherwise a plain folder."""
    folder.mkdir(parents=True, exist_ok=True)
    if os.geteuid() == 0:
        subprocess.run(
            ["mount", "-t", "tmpfs", "-o", f"size={size_mb}m", "tmpfs", folder], capture_output=True
        )
    try:
        yield folder
    finally:
        if folder.is_mount():
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk):
    if not disk.is_mount():
        pytest.skip("needs the right to mount a small tmpfs")
    filler = disk / "filler"
    try:
        with filler.open("wb", buffering=0) as file, pytest.raises(OSError) as full:
            while True:
                file.write(bytes(2**20))
        assert full.value.errno == errno.ENOSPC
        yield
    finally:
        filler.unlink()


@contextmanager
def frozen(process):
    """With its children, as when a container is paused. Each of PostgreSQL's is in a group of its own."""
    process.send(signal.SIGSTOP)
    children = psutil.Process(process.popen.pid).children()

    def tell_children(number):
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.send_signal(number)

    tell_children(signal.SIGSTOP)
    try:
        yield
    finally:
        tell_children(signal.SIGCONT)
        process.send(signal.SIGCONT)
