"""The errors that voxscreen raises on purpose. A message names the cause and the remedy."""


class VoxscreenError(Exception):
    """The root of every error that a caller is expected to handle."""


class UnreadableAudio(VoxscreenError):
    """The input is missing, empty, cut off, or not audio in a supported format."""


class AudioOverLimit(UnreadableAudio):
    """The input is larger or longer than voxscreen accepts."""


class ManifestError(VoxscreenError):
    """A manifest cannot be read, or is ambiguous."""


class ModelError(VoxscreenError):
    """A model cannot be fitted or loaded, or does not match the features."""


class SettingsError(VoxscreenError):
    """A setting is missing or has a value that cannot work."""


class Unavailable(VoxscreenError):
    """Something that a service depends on cannot be used just now. Trying again later may work."""
