"""Passes on the helpers of the core that our own backends share: notes, index pages and stored files.

They are not part of the public surface, and may change with any release.
"""

from traceeval.common.progress import note
from traceeval.common.textfiles.json_text import json_bytes
from traceeval.common.textfiles.versions import read_stored
from traceeval.common.textfiles.whole import write_whole
from traceeval.source.download import read_page

__all__ = ["json_bytes", "note", "read_page", "read_stored", "write_whole"]
