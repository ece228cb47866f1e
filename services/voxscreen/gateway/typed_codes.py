"""Random codes that a person reads in one place and types in another."""

import secrets

from voxscreen.runtime.keys import digest

# Crockford's base 32, which has no two symbols that look alike. A group of four holds 20 bits.
_SYMBOLS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_LOOKALIKES = str.maketrans("OIL", "011")


def new_code(*, groups: int) -> str:
    return "-".join("".join(secrets.choice(_SYMBOLS) for _ in range(4)) for _ in range(groups))


def code_digest(code: str) -> str:
    """The same for a code typed in either case, with or without its dashes."""
    return digest("".join(filter(str.isalnum, code.upper())).translate(_LOOKALIKES))
