"""Places MemoryBooks' memories, whose ranges may overlap, leave gaps or be missing."""

from collections.abc import Sequence

from hitherto.formats.chat_file import FileScene, FileSummary
from hitherto.formats.sillytavern.memory_books import Memory
from hitherto.memory.spans import SCENE
from hitherto.operations.breaks import end_scene
from hitherto.operations.imported.recaps import FilePath, Marks, adopt_notes, adopt_scene, adopt_summaries


def adopt_memories(path: FilePath, memories: Sequence[Memory], marks: Marks) -> None:
    """Scenes become scenes, and the arcs that run on from the start a running recap. What overlaps is a note."""
    notes = [(len(path) - 1, memory.text) for memory in memories if memory.span is None]
    arcs: list[str] = []
    scenes_end = arcs_end = -1
    for (first, last), memory in sorted(((m.span, m) for m in memories if m.span), key=lambda pair: pair[0]):
        if memory.is_arc and first <= arcs_end + 1:
            arcs.append(memory.text)
            arcs_end = max(arcs_end, last)
        elif memory.is_arc or first <= scenes_end or _is_divided(path, first, last):
            notes.append((last, memory.text))
        else:
            scenes_end = last
            if marks.is_new(first, last, memory.text) and path.as_told(first, last):
                if before := path.at(first - 1):
                    end_scene(path.chat, before)
                adopt_scene(path, first, FileScene(last, memory.title, (memory.text,)))
    if arcs:
        adopt_summaries(path, [FileSummary(arcs_end, "\n".join(arcs), selected=True)], marks)
    adopt_notes(path, notes, marks)


def _is_divided(path: FilePath, first: int, last: int) -> bool:
    """Whether a range lies across scenes that a person or another extension drew."""
    chat, messages = path.chat, path.as_told(first, last)
    if not messages:
        return False
    after, through = messages[0].position - 1, messages[-1].position
    inner = (chat.spans.covering(SCENE, end) for end in chat.spans.ends(SCENE, after, through - 1))
    around = chat.spans.covering(SCENE, through)
    is_inside = (
        around and around.by_person and around.end > through and chat.links.between(SCENE, after, around.end)
    )
    return bool(is_inside) or any(span and span.by_person for span in inner)
