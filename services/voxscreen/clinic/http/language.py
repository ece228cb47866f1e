"""The language in which a route answers a patient."""

from typing import Annotated

from fastapi import Depends, Header

from voxscreen.languages.words import language_for

_WISHES = Header(description="The language of advice and refusals. English, unless one of ours is asked for")


async def _language(accept_language: Annotated[str, _WISHES] = "") -> str:
    return language_for(accept_language)


Language = Annotated[str, Depends(_language)]
