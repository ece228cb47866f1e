"""What a phone needs to put the patient's page on its home screen."""

from voxscreen.languages.words import say


def web_manifest(language: str) -> dict[str, object]:
    # Each fills its square, with the mark inside the circle that no launcher crops.
    icons = [
        {
            "src": f"/static/record/alerts/icon-{size}.png",
            "sizes": f"{size}x{size}",
            "type": "image/png",
            "purpose": purpose,
        }
        for size in (192, 512)
        for purpose in ("any", "maskable")
    ]
    return {
        "id": "/record",
        "name": "voxscreen",
        "description": say("page.title", language),
        "lang": language,
        "start_url": "/record",
        "scope": "/record",
        "display": "standalone",
        "theme_color": "#0b5f6b",
        "background_color": "#ffffff",
        "icons": icons,
    }
