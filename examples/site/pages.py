"""The functions that waveplan.yaml calls."""

import html
import re
from pathlib import Path


def render(source, target):
    """Writes a text file as a page. Its first line is the title, and [name] is a link."""
    title, _, text = html.escape(Path(source).read_text(encoding="utf-8")).partition("\n")
    body = re.sub(r"\[(\w+)\]", r'<a href="\1.html">\1</a>', text.strip())
    Path(target).parent.mkdir(exist_ok=True)
    Path(target).write_text(f"<h1>{title}</h1>\n<p>{body}</p>\n", encoding="utf-8")


def check_links(folder):
    """Fails if a page links to one that does not exist."""
    for page in sorted(Path(folder).glob("*.html")):
        for link in re.findall(r'href="(.*?)"', page.read_text(encoding="utf-8")):
            if not (page.parent / link).exists():
                raise SystemExit(f"{page} links to {link}, which does not exist")
