"""A recording's plots, as they are shown."""

from pydantic import BaseModel, Field


class Waveform(BaseModel):
    """The extremes of equal slices, within ±1."""

    low: list[float]
    high: list[float]


class Spectrogram(BaseModel):
    columns: int
    rows: int
    max_hz: float
    range_db: float
    data: str = Field(description="Base64 of one byte a pixel, from `max_hz` down; 255 is the loudest")


class Stretch(BaseModel):
    start_s: float
    end_s: float


class Plots(BaseModel):
    duration_s: float
    waveform: Waveform
    spectrogram: Spectrogram
    vowel: Stretch | None = Field(description="What was measured; null if the recording needs a retake")
    cycles: list[list[float]] = Field(description="A few of a usable EGG, from 0 to 1 with contact upward")
