"""Turns runs into figures with intervals, comparisons and failure kinds, as tables or as a page."""

from traceeval.reporting.assembly import Report, report
from traceeval.reporting.formats import FORMATS, format_of, publish, render, save

__all__ = ["FORMATS", "Report", "format_of", "publish", "render", "report", "save"]
