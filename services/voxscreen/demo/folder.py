"""The demo's data folder. A marker tells it from a real clinic's, which the demo must never touch."""

from dataclasses import dataclass
from pathlib import Path

from voxscreen.errors import SettingsError
from voxscreen.runtime.storage.database import make_private_folder


@dataclass(frozen=True)
class DemoFolder:
    path: Path

    @property
    def log(self) -> Path:
        return self.path / "serve.log"

    @property
    def filled(self) -> Path:
        """Exists once the whole history is in."""
        return self.path / "demo-filled"

    def claim(self) -> None:
        marker = self.path / "DEMO.txt"
        if marker.exists():
            return
        if self.path.exists() and (not self.path.is_dir() or any(self.path.iterdir())):
            raise SettingsError(
                f"{self.path} holds something that the demo did not make, and has been left as it is. "
                "Give --data-dir a new or empty folder."
            )
        make_private_folder(self.path)
        marker.write_text("`voxscreen demo` made this folder. Keep no real patient's data in it.\n")
