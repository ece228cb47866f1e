"""What the commands that touch a deployment have in common."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voxscreen.errors import SettingsError

if TYPE_CHECKING:
    from voxscreen.runtime.context import Context

DataDir = Annotated[
    Path | None,
    typer.Option(help="The embedded shape's folder. Default: VOXSCREEN_DATA_DIR, or ./voxscreen-data."),
]


def existing_deployment(data_dir: Path | None) -> "Context":
    """For commands that would only mislead if a mistyped folder gave them a new, empty deployment."""
    from voxscreen.clinic.migrations import require_migrated
    from voxscreen.runtime.context import Context
    from voxscreen.runtime.settings import load_settings

    settings = load_settings(data_dir=data_dir)
    if settings.database_url is None and not Path(settings.database.database or "").exists():
        raise SettingsError(f"There is no voxscreen database in {settings.data_dir}. Give --data-dir.")
    context = Context(settings)
    require_migrated(context.database)
    return context
