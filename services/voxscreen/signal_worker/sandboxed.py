"""What runs in the signal worker's helper processes. Only plain values come back."""

from voxscreen.acoustics.extraction import extract, extract_both, warm_up
from voxscreen.results.measures import Channel

__all__ = ["features_of", "features_of_both", "warm_up"]


def features_of(data: bytes, channel: Channel, partner: bytes | None) -> bytes:
    return extract(data, channel, partner).to_bytes()


def features_of_both(data: bytes, speech: bytes | None) -> dict[Channel, bytes]:
    return {channel: features.to_bytes() for channel, features in extract_both(data, speech).items()}
