"""The public names. Each is a promise: later versions keep it working."""

from hitherto.cast.records import Character, Group, Persona
from hitherto.chat.chat import Chat, Relative, SyncReport
from hitherto.chat.history import History
from hitherto.chat.lore import AutoLorebook
from hitherto.chat.lorebooks import Attachments, Lorebook, LorebookEntry
from hitherto.chat.queue import Queue
from hitherto.commands.command import CommandResult
from hitherto.commands.interpreter import Commands
from hitherto.connections import Connections
from hitherto.context.activation.note import AuthorsNote
from hitherto.context.blocks import Block, Context
from hitherto.errors import (
    FileError,
    HithertoError,
    InvalidValueError,
    ModelError,
    ModelRejectedError,
    ModelReplyError,
    ModelUnavailableError,
    NotFoundError,
    StorageError,
)
from hitherto.importing.report import ImportProgress, ImportReport, Skipped
from hitherto.jobs.build import BuildReport
from hitherto.jobs.planning import Spending
from hitherto.jobs.status import Job, QueueStatus
from hitherto.jobs.workspace import Progress
from hitherto.library import Library, open
from hitherto.memory.recaps import Fact, Line
from hitherto.memory.story import LoreEntry, RunningRecap, Scene, Section, Story
from hitherto.memory.versions import Coverage, Version
from hitherto.operations.branches import Comparison
from hitherto.profiles import Profile, Profiles
from hitherto.recall.hits import Hit
from hitherto.rosters import Personas, Roster
from hitherto.settings.connection import Connection
from hitherto.settings.connection_profile import ConnectionProfile
from hitherto.settings.profile import Settings
from hitherto.settings.switch import MemorySwitch
from hitherto.timeline.messages import Message, Swipe
from hitherto.writers.model.trial import ConnectionReport

__all__ = [
    "Attachments",
    "AuthorsNote",
    "AutoLorebook",
    "Block",
    "BuildReport",
    "Character",
    "Chat",
    "CommandResult",
    "Commands",
    "Comparison",
    "Connection",
    "ConnectionProfile",
    "ConnectionReport",
    "Connections",
    "Context",
    "Coverage",
    "Fact",
    "FileError",
    "Group",
    "History",
    "Hit",
    "HithertoError",
    "ImportProgress",
    "ImportReport",
    "InvalidValueError",
    "Job",
    "Library",
    "Line",
    "LoreEntry",
    "Lorebook",
    "LorebookEntry",
    "MemorySwitch",
    "Message",
    "ModelError",
    "ModelRejectedError",
    "ModelReplyError",
    "ModelUnavailableError",
    "NotFoundError",
    "Persona",
    "Personas",
    "Profile",
    "Profiles",
    "Progress",
    "Queue",
    "QueueStatus",
    "Relative",
    "Roster",
    "RunningRecap",
    "Scene",
    "Section",
    "Settings",
    "Skipped",
    "Spending",
    "StorageError",
    "Story",
    "Swipe",
    "SyncReport",
    "Version",
    "open",
]
