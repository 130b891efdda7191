from . import alarms, calibration, notifications
from .block import Block
from .dictionary import Dictionary
from .job import Job
from .live import Checkpoint, LiveState

__all__ = [
    "Block",
    "Checkpoint",
    "Dictionary",
    "Job",
    "LiveState",
    "alarms",
    "calibration",
    "notifications",
]
