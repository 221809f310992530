"""A settled chat as one value, for the formats to write."""

from hitherto.jobs.open_chat import OpenChat
from hitherto.memory.message_recaps import own_recap
from hitherto.memory.spans import END
from hitherto.memory.story import Story
from hitherto.operations import lore, reading
from hitherto.operations.file_metadata import with_metadata
from hitherto.operations.message_data import stored_data
from hitherto.operations.message_versions import written_recaps
from hitherto.store.document_names import FOREIGN


def story(chat: OpenChat, budget: int) -> Story:
    row, messages, parts = chat.row, chat.path.between(), reading.scene_parts(chat)
    written = {id_: recap for part in parts for id_, recap in written_recaps(chat, part).items()}
    data = {m.id: stored_data(m, own_recap(m.swipe) or written.get(m.id)) for m in messages}
    return Story(
        row.title,
        row.character,
        row.user_name,
        chat.memory_enabled,
        tuple(messages),
        tuple(reading.scenes(chat, parts)),
        reading.recap_of(chat, reading.coarsest_parts(chat, END), budget),
        tuple(lore.entries(chat)),
        {id_: values for id_, values in data.items() if values},
        with_metadata(chat, chat.documents.get(FOREIGN, {})),
    )
