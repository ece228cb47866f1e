"""Whether the gateway's second HTTP client earns its place: processor time to pass on one request."""

import asyncio
import multiprocessing
import socket
import time

import aiohttp
import httpx
import uvicorn
import uvloop

from benchmarks.measuring import table

REQUESTS, WAITING = 200, 200


async def _reply(scope, receive, send):
    while scope["path"] == "/wait" and (await receive())["type"] != "http.disconnect":
        pass
    await send({"type": "http.response.start", "status": 200, "headers": []})
    await send({"type": "http.response.body", "body": bytes(4000)})


def _serve(listener):
    uvicorn.Server(uvicorn.Config(_reply, lifespan="off", log_level="critical")).run([listener])


async def _cpu_ms(get, waiting):
    held = [asyncio.create_task(get("/wait")) for _ in range(waiting)]
    await get("/")
    await asyncio.sleep(2 if waiting else 0)
    started = time.process_time()
    for _ in range(REQUESTS):
        await get("/")
    spent_s = time.process_time() - started
    for task in held:
        task.cancel()
    await asyncio.gather(*held, return_exceptions=True)
    return 1000 * spent_s / REQUESTS


async def _row(address, waiting):
    unlimited = httpx.Limits(max_connections=None, max_keepalive_connections=None)
    async with (
        aiohttp.ClientSession(address, connector=aiohttp.TCPConnector(limit=0)) as session,
        httpx.AsyncClient(base_url=address, limits=unlimited, timeout=None, trust_env=False) as client,
    ):

        async def through_aiohttp(path):
            async with session.get(path) as reply:
                await reply.read()

        ours, other = await _cpu_ms(through_aiohttp, waiting), await _cpu_ms(client.get, waiting)
    return waiting, ours, other, other / ours


def run(options):
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    server = multiprocessing.get_context("fork").Process(target=_serve, args=(listener,))
    server.start()
    try:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        rows = [uvloop.run(_row(address, waiting)) for waiting in (0, WAITING)]
    finally:
        server.kill()
    table("CPU ms for one request", ["other requests waiting", "aiohttp", "httpx", "ratio"], rows)
