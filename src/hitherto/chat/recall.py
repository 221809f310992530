"""A chat's side of recall."""

from hitherto.chat.base import ChatBase, checked_count
from hitherto.operations.recall import recall
from hitherto.recall.hits import Hit
from hitherto.text.clean import clean_text


class ChatRecall(ChatBase):
    def recall(self, query: str, limit: int = 20) -> list[Hit]:
        """The messages of the whole path that bear on a query, best first. Forgotten ones are never found."""
        query, limit = clean_text(query).strip(), checked_count("limit", limit)
        return recall(self._workspace, self._id, query, limit) if query and limit else []
