"""What the patient's page is made of, for the browser to load side by side and to keep."""

import hashlib
import json
from pathlib import Path

WEB = Path(__file__).parent / "web"
# A page has one service worker, so these are served as one script.
_WORKER = WEB / "record" / "offline-worker.js", WEB / "record" / "alerts" / "alerts-worker.js"
RULES = "/static/rules.js"


def _files() -> dict[str, Path]:
    found = [WEB / "icon.svg", *(WEB / "record").rglob("*.*"), *(WEB / "shared").rglob("*.*")]
    served = (path for path in sorted(found) if path not in _WORKER and path.suffix != ".ts")
    return {f"/static/{path.relative_to(WEB).as_posix()}": path for path in served}


def preloads() -> str:
    """Without these, each level of imports waits for a round trip of its own."""
    modules = [name for name in _files() if name.endswith(".js") and not name.endswith("-worklet.js")]
    return "".join(f'<link rel="modulepreload" href="{name}">' for name in [RULES, *modules])


def worker_script(locale: str, *generated: str) -> str:
    """`generated` is what the gateway makes for this locale: the page and its rules."""
    files = _files()
    contents = [*map(str.encode, generated), *map(Path.read_bytes, [*_WORKER, *files.values()])]
    edition = hashlib.sha256(b"\0".join(contents)).hexdigest()[:16]
    copy = {"name": f"record-{edition}", "paths": ["/record", RULES, *files], "locale": locale}
    return "\n".join([f"self.COPY = {json.dumps(copy)};", *(part.read_text("utf-8") for part in _WORKER)])
