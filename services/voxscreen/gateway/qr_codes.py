"""QR codes for pairing and for authenticators."""

import segno


def qr_data_uri(text: str) -> str:
    """An SVG for an `img` element's `src`."""
    return segno.make(text, error="m", micro=False).svg_data_uri(scale=6, light="#fff")
