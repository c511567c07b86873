"""The samples in data/, and archives made for a test."""

import io
import json
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2] / "data" / "samples"
SAMPLES = sorted(ROOT.glob("*/*"))


def name_of(sample):
    return f"{sample.parent.name}/{sample.name}"


def dialogues_in(sample):
    """Every sample of one language holds the same dialogues, or else their first two turns."""
    lines = (sample.parent / "turns.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line)["turns"][: 2 if sample.stem == "pairs" else None] for line in lines]


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()
