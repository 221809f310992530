"""Which files of a folder are read, by their names alone, and which of them belong together."""

import re
from collections.abc import Callable, Iterable

from hitherto.errors import FileError
from hitherto.importing.report import Skipped
from hitherto.importing.sources import MAX_FILES, MAX_FOLDER_DEPTH, File, Folder

_SECRETS = re.compile(r"secrets\b.*\.json.*|secrets_migration.*|cookie-secret\.txt", re.IGNORECASE)
_CLUTTER = re.compile(r"\..*|__MACOSX|node_modules|Thumbs\.db|desktop\.ini")
_NO_CHAT = re.compile(
    r"(readme|licen[cs]e|changelog)(\.\w+)?"
    r"|.*\.(jpe?g|gif|webp|svg|heic|mp[34]|m4a|wav|ogg|webm|mov|html?|css|js|py|pdf|docx|xlsx|db|db-wal|db-shm)",
    re.IGNORECASE,
)
_CONVERSATIONS = re.compile(r"conversations(-\d+)?\.json")
_BESIDE_CONVERSATIONS = {"chat.html", "user.json", "users.json", "message_feedback.json"}

_OF_A_USER = {"chats", "group chats", "groups", "characters", "worlds"}
_NOT_STORY = {
    *("assets", "backgrounds", "context", "extensions", "instruct", "movingUI", "QuickReplies", "reasoning"),
    *("sysprompt", "themes", "thumbnails", "user", "User Avatars", "vectors", "stats.json", "content.log"),
    *(f"{api} Settings" for api in ("KoboldAI", "NovelAI", "OpenAI", "TextGen")),
    "image-metadata.json",
}


def batches(found: Iterable[File | Folder], skip: Callable[[Skipped], None]) -> list[list[File]]:
    """One list for each SillyTavern user, since a name means something only there, and one for the rest."""
    walk = _Walk(skip)
    for node in found:
        walk.start(node)
    return [batch for batch in walk.batches if batch]


class _Walk:
    def __init__(self, skip: Callable[[Skipped], None]) -> None:
        self._skip = skip
        self._files = 0
        self.batches: list[list[File]] = [[]]

    def start(self, node: File | Folder) -> None:
        before = self._files
        try:
            self._visit(node, self.batches[0], 0)
            if isinstance(node, Folder) and self._files == before:
                raise FileError("is a folder or zip with no chat, card or lorebook in it.")
        except FileError as error:
            self._skip(Skipped(node.label, str(error)))

    def _visit(self, node: File | Folder, batch: list[File], depth: int) -> None:
        if isinstance(node, File):
            if _SECRETS.fullmatch(node.path.name) or _SECRETS.fullmatch(node.links_to):
                self._skip(Skipped(node.label, "holds keys, and is never opened.", failed=node.named))
            else:
                self._files += 1
                batch.append(node)
            return
        if depth > MAX_FOLDER_DEPTH:
            raise FileError(f"lies deeper than the limit of {MAX_FOLDER_DEPTH} folders.")
        children = [child for child in node.children() if not _CLUTTER.fullmatch(child.path.name)]
        if _is_of_a_user(children):
            self.batches.append(batch := [])
        reason_to_leave = _rule(node, children)
        for child in children:
            if self._files >= MAX_FILES:
                raise FileError(f"was not read to its end: the limit is {MAX_FILES:,} files.")
            if reason := reason_to_leave(child):
                self._skip(Skipped(child.label, reason, failed=False))
                continue
            try:
                self._visit(child, batch, depth + 1)
            except FileError as error:
                self._skip(Skipped(child.label, str(error)))


def _is_of_a_user(children: list[File | Folder]) -> bool:
    folders = {child.path.name for child in children if isinstance(child, Folder)}
    signs = (folders & _OF_A_USER) | ({child.path.name for child in children} & {"settings.json", "backups"})
    return bool(folders & _OF_A_USER) and len(signs) > 1


def _rule(folder: Folder, children: list[File | Folder]) -> Callable[[File | Folder], str]:
    """Gives the reason to leave out one of the folder's children, if there is one."""
    names = {child.path.name for child in children}
    is_program = {"server.js", "package.json"} <= names and not names.isdisjoint({"data", "public"})
    is_export = any(map(_CONVERSATIONS.fullmatch, names)) and not names.isdisjoint(_BESIDE_CONVERSATIONS)
    is_of_a_user, is_data_root = _is_of_a_user(children), not names.isdisjoint({"_storage", "default-user"})

    def reason(child: File | Folder) -> str:
        name = child.path.name
        if is_program and name != ("data" if "data" in names else "public"):
            return "is part of the program."
        if is_export and not _CONVERSATIONS.fullmatch(name):
            return "is part of the export, but holds no conversation."
        if is_of_a_user and name == "backups":
            return "holds copies of chats. To bring one back, import it by its name."
        if (is_of_a_user and name in _NOT_STORY) or (is_data_root and name.startswith("_")):
            return "is of use only to SillyTavern."
        if isinstance(child, File) and _NO_CHAT.fullmatch(name):
            return "is no chat, card or lorebook, by its name."
        if isinstance(child, Folder) and folder.path.name == "characters" and f"{name}.png" in names:
            return "holds a character's pictures."
        return ""

    return reason
