"""The steps of docs/build.py."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

ROOT = Path(__file__).resolve().parents[2]
SITE = ROOT / "docs" / "site"
TEMPLATES = Environment(
    loader=FileSystemLoader(SITE / "templates"), autoescape=True, undefined=StrictUndefined
)
