"""A program that reads a report's content as JSON, and writes the page as a PDF.

Typst keeps the layouts and fonts of its last ten documents, which passes 150 MB and holds patients' names.
So each page has a process of its own, and this imports nothing that would slow its start.
"""

import json
import sys
from pathlib import Path

import typst


def typeset(content_json: bytes) -> bytes:
    content = json.loads(content_json)
    files = [Path(file) for file in content["font_files"]]
    folders = list(dict.fromkeys(file.parent for file in files))
    fonts = typst.Fonts(include_system_fonts=False, include_embedded_fonts=False, font_paths=folders)
    families = {Path(font.path or ""): font.family for font in fonts.fonts()}
    content["fonts"] = [families[file] for file in files]
    # People's text goes in as data, so it is never read as markup.
    inputs, template = {"content": json.dumps(content)}, Path(content["template"])
    root = Path(__file__).parents[1]
    try:
        return typst.compile(template, root=root, font_paths=fonts, sys_inputs=inputs, pdf_standards="a-2b")
    except typst.TypstError:
        # PDF/A forbids the empty box that a stray accent on an emoji can give. The report matters more.
        return typst.compile(template, root=root, font_paths=fonts, sys_inputs=inputs)


if __name__ == "__main__":
    sys.stdout.buffer.write(typeset(sys.stdin.buffer.read()))
