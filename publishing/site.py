"""Build the site, with the manual, the API reference and the slides. It needs no network to read.

python -m publishing.site [FOLDER]      the default is build/site
"""

import argparse
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import matplotlib_fontja
from sphinx.cmd.build import build_main

from publishing import PACKAGED, ROOT, TUTORIALS
from publishing.lab import LeftOutError, build_lab
from publishing.reference import write_reference
from publishing.slides import write_slides

THEME = Path(__file__).with_name("theme")
MARK = ".buildinfo"  # Sphinx leaves it in every site
# The instructor's guide and the solutions stay out, since students read the site.
COPIED = (
    "tutorials/*.ipynb",
    "tutorials/*.md",
    "tutorials/vhred.py",
    "tutorials/images/*",
    "docs/*.md",
    "docs/images/*",
    "data/*.md",
    "minivhred/**/*.py",
    "minivhred/trained/*.md",
    "tests/device/double.py",
)
CONTENTS = {
    "Begin here": ["00_*"],
    "Foundations": ["01_*", "02_*", "03_*", "side_word_vectors"],
    "Sequences": ["04_*", "05_*"],
    "Dialogue": ["06_*", "07_*", "08_*", "09_*"],
    "Latent variables": ["10_*", "11_*", "side_sentence_vae", "12_*", "13_*", "20_*"],
    "Practice": ["14_*", "15_*"],
    "Toward today": ["16_*", "17_*", "18_*", "19_*", "epilogue"],
    "Appendices": ["appendix_*", "glossary", "slides", "download"],
    "The library": ["/docs/*", "/data/*", "/minivhred/trained/*", "/reference/index"],
}
REDIRECT = """<!doctype html>
<meta charset="utf-8"><title>minivhred</title>
<meta http-equiv="refresh" content="0; url=tutorials/00_vhred_in_twenty_minutes.html">
<a href="tutorials/00_vhred_in_twenty_minutes.html">Open the book</a>
"""
DOWNLOAD = """# Download the project

<a href="../minivhred.zip" download>minivhred.zip</a> holds the library, the trained models, the
notebooks and the exercises. Unpack it, and in its folder follow
[Running the book](README.md#running-the-book).
"""


def build_site(out: Path) -> bool:
    """Whether it was built with no warning."""
    if out.exists() and any(out.iterdir()) and not (out / MARK).exists():
        sys.exit(f"{out} holds other files. Choose an empty folder.")
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    (out / MARK).touch()
    with tempfile.TemporaryDirectory() as temporary:
        pages, built = Path(temporary, "pages"), Path(temporary, "built")
        _gather(pages)
        decks = write_slides(sorted(TUTORIALS.glob("*.ipynb")), built / "slides")
        _list_slides(decks, pages / "tutorials" / "slides.md")
        (pages / "tutorials" / "download.md").write_text(DOWNLOAD, encoding="utf-8")
        options = ["--fail-on-warning", "--quiet", "--conf-dir", str(THEME)]
        try:
            build_lab(Path(temporary, "lab"))
            shutil.move(Path(temporary, "lab"), built)
            options += ["--tag", "lab"]
        except LeftOutError as reason:
            print(f"The lab is left out: {reason}", file=sys.stderr)
        doctrees = ["--doctree-dir", str(Path(temporary, "doctrees"))]
        failed = build_main([*options, *doctrees, str(pages), str(built)])
        shutil.copytree(built, out, dirs_exist_ok=True)
    shutil.copytree(matplotlib_fontja.get_font_path(), out / "_static" / "fonts")  # and its licence
    _pack_project(out / "minivhred.zip")
    (out / "index.html").write_text(REDIRECT, encoding="utf-8")
    return not failed


def _gather(pages: Path) -> None:
    """Copy the pages to where they lie in the repository, so that their links hold."""
    for path in (path for pattern in COPIED for path in ROOT.glob(pattern)):
        copy = pages / path.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    write_reference(pages / "reference")
    with (pages / "tutorials" / "README.md").open("a", encoding="utf-8") as front:
        for caption, names in CONTENTS.items():
            lines = ["```{toctree}", ":hidden:", ":glob:", f":caption: {caption}", *names, "```"]
            print("", *lines, sep="\n", file=front)


def _pack_project(path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in (*PACKAGED, "Makefile", "CHANGELOG.md", "data", "docs"):
            for file in filter(Path.is_file, [ROOT / name, *sorted((ROOT / name).rglob("*"))]):
                parts = file.relative_to(ROOT).parts
                if not any(x in ("teaching", "__pycache__") or x[0] == "." for x in parts):
                    archive.write(file, Path("minivhred", *parts))


def _list_slides(decks: dict[str, str], page: Path) -> None:
    lines = [
        "# Slides",
        "",
        "The arrow keys turn the page. N shows the speaker's notes, and F fills the screen.",
        "For a PDF, print from the browser.",
        "",
        *(f'- <a href="../slides/{name}">{title}</a>' for name, title in decks.items()),
    ]
    page.write_text("\n".join(lines) + "\n", encoding="utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "build" / "site")
    out = parser.parse_args().folder
    if not build_site(out):
        print("The site has warnings, which are listed above.", file=sys.stderr)
        return 1
    print(f"Open {out / 'index.html'}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
