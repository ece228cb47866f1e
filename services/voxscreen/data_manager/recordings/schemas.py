"""A recording's plots, as they are shown."""

from pydantic import BaseModel, Field


class Waveform(BaseModel):
    """The extremes of equal slices, within ±1."""

    low: list[float] = Field(description="The lowest sample of each slice")
    high: list[float] = Field(description="The highest")


class Spectrogram(BaseModel):
    """A picture of the recording, in grey."""

    columns: int = Field(description="Its width in pixels, over the whole duration")
    rows: int = Field(description="Its height")
    max_hz: float = Field(description="The frequency of the top row")
    range_db: float = Field(description="From the quietest pixel to the loudest")
    data: str = Field(description="Base64 of one byte a pixel, from `max_hz` down; 255 is the loudest")


class Stretch(BaseModel):
    start_s: float = Field(description="From the start of the recording")
    end_s: float = Field(description="Likewise")


class Plots(BaseModel):
    """What it takes to draw a recording."""

    duration_s: float = Field(description="Of the whole recording")
    waveform: Waveform = Field(description="Its outline")
    spectrogram: Spectrogram = Field(description="Its spectrum over time")
    vowel: Stretch | None = Field(description="What was measured; null if the recording needs a retake")
    cycles: list[list[float]] = Field(description="A few of a usable EGG, from 0 to 1 with contact upward")
