"""`export`: what a home holds as JSON Lines and Markdown, whole or as a research bundle with no outside text."""

from stillhouse.export.exporting import SUMMARY, Export, export_home, shareable_texts, stream_export
from stillhouse.export.withholding import remember_quotes

__all__ = ["SUMMARY", "Export", "export_home", "remember_quotes", "shareable_texts", "stream_export"]
