"""Writes what the gateway would serve at /openapi.json and /static/rules.js, for the pages' type check."""

import asyncio
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from voxscreen.data_manager import service as data_manager
from voxscreen.gateway import service as gateway
from voxscreen.runtime.context import Context
from voxscreen.runtime.keys import create_keys
from voxscreen.runtime.settings import Settings


async def generate(data_dir, folder):
    context = Context(Settings(data_dir=data_dir))
    create_keys(context.settings)
    app = gateway.build(context, data_manager.build(context).app).app
    folder.mkdir(parents=True, exist_ok=True)
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://gateway") as client:
        for path in ("/openapi.json", "/static/rules.js"):
            (folder / Path(path).name).write_bytes((await client.get(path)).raise_for_status().content)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        asyncio.run(generate(Path(scratch), Path(sys.argv[1])))
