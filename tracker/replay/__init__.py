"""Recordings of any kind, played through the engine."""

from tracker.replay.discovery import open_recordings
from tracker.replay.recording import Part, Recording

__all__ = ["Part", "Recording", "open_recordings"]
