"""Takes out of a file the memory that this chat exported to it.

In a file a recap has lost its sources. Read back, it would replace the original, cite a whole scene, and bring
back the old wording of whatever has been edited since.
"""

from dataclasses import replace

from hitherto.formats.chat_file import ChatFile, FileScene
from hitherto.jobs.open_chat import OpenChat
from hitherto.memory.message_recaps import switch_recap
from hitherto.memory.spans import SCENE
from hitherto.text.clean import one_line
from hitherto.timeline.messages import Swipe


def without_exported_memory(chat: OpenChat, file: ChatFile) -> ChatFile:
    own = _written_here(chat)

    def is_own(text: object) -> bool:
        return isinstance(text, str) and own.issuperset(map(one_line, text.splitlines()))

    def bare_swipe(swipe: Swipe) -> Swipe:
        if swipe.recaps and all(is_own(recap.value) for recap in swipe.recaps):
            return switch_recap(replace(swipe, recaps=()), None)
        return swipe

    def bare_scene(scene: FileScene) -> FileScene:
        theirs = [index for index, text in enumerate(scene.recaps) if not is_own(text)]
        return FileScene(
            scene.last_index,
            "" if is_own(scene.title) else scene.title,
            tuple(scene.recaps[index] for index in theirs),
            theirs.index(scene.selected) if scene.selected in theirs else -1,
            entities=scene.entities,
        )

    messages = (replace(message, swipes=tuple(map(bare_swipe, message.swipes))) for message in file.messages)
    memory = replace(file.memory, summaries=tuple(one for one in file.memory.summaries if not one.exported))
    return replace(file, messages=tuple(messages), scenes=tuple(map(bare_scene, file.scenes)), memory=memory)


def _written_here(chat: OpenChat) -> set[str]:
    """Every title and line of a recap that was not imported."""
    artifacts = (link.artifact for link in chat.links.between(SCENE))
    drafts = [artifact.draft for artifact in artifacts if artifact.provenance.writer != "imported"]
    # A scene that waits to be written again has quotations among its lines.
    drafts += [part.recap.draft for part in chat.spans.parts(SCENE) if part.recap.writer == "model"]
    texts = [line.text for draft in drafts for line in (*draft.lines, *draft.message_recaps)]
    texts += (draft.title for draft in drafts)
    recaps = (recap for message in chat.path.between() for swipe in message.swipes for recap in swipe.recaps)
    texts += (str(recap.value) for recap in recaps if recap.provenance.writer != "imported")
    return {one_line(row) for text in texts for row in text.splitlines()}
