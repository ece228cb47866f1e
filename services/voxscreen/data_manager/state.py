"""What the data manager's routes share."""

from typing import Annotated

from fastapi import Depends, Request

from voxscreen.runtime.sandbox import Sandbox


async def _sandbox(request: Request) -> Sandbox:
    sandbox: Sandbox = request.app.state.sandbox
    return sandbox


InSandbox = Annotated[Sandbox, Depends(_sandbox)]
