"""What runs in the signal worker's helper processes. Only plain values come back."""

from voxscreen.acoustics.extraction import extract, warm_up
from voxscreen.results.measures import Channel

__all__ = ["features_of", "warm_up"]


def features_of(data: bytes, channel: Channel, partner: bytes | None) -> bytes:
    return extract(data, channel, partner).to_bytes()
