"""A chat's links to its artifacts: the versions of its recaps."""

from sqlalchemy import ColumnElement, insert, select, update

from hitherto.memory.recaps import Artifact
from hitherto.memory.spans import END
from hitherto.memory.validity import Choice, Link
from hitherto.store.chats import ChatRow
from hitherto.store.codec import Codec
from hitherto.store.pointers import ChatTable
from hitherto.store.schema import artifacts, links

_codec = Codec(Artifact)


class Links(ChatTable):
    table = links

    def between(self, level: int, after: int = 0, through: int = END) -> list[Link]:
        """Oldest first."""
        return self._where(*_within(level, after, through))

    def chosen(self, level: int) -> list[Link]:
        return self._where(links.c.level == level, links.c.choice == "chosen")

    def artifact(self, artifact_id: int) -> Artifact:
        query = select(artifacts.c.body).where(artifacts.c.id == artifact_id)
        return _codec.load(self._connection.execute(query).scalar_one())

    def add(self, level: int, position: int, artifact: Artifact, choice: Choice = "none") -> None:
        statement = insert(artifacts).returning(artifacts.c.id)
        artifact_id = self._connection.execute(statement, {"body": _codec.dump(artifact)}).scalar_one()
        self._insert(level=level, position=position, artifact=artifact_id, choice=choice)

    def mark(self, level: int, link: Link, choice: Choice) -> None:
        self._connection.execute(update(links).where(self._mine, *_only(level, link)), {"choice": choice})

    def clear_choice(self, level: int, after: int, through: int) -> None:
        chosen = (*_within(level, after, through), links.c.choice == "chosen")
        self._connection.execute(update(links).where(self._mine, *chosen), {"choice": "none"})

    def move_back(self, level: int, old_end: int, new_end: int) -> None:
        """Keep a span's versions with it when its end moves back past them."""
        moved = _within(level, new_end, old_end)
        self._connection.execute(update(links).where(self._mine, *moved), {"position": new_end})

    def remove(self, level: int, link: Link) -> None:
        self._release(links.c.artifact, artifacts, *_only(level, link), by=())
        self._delete(*_only(level, link))

    def copy_to(self, target: ChatRow, through: int) -> None:
        self._copy(target, links.c.position <= through)

    def release_all(self) -> None:
        self._release(links.c.artifact, artifacts, by=())

    def _where(self, *conditions: ColumnElement[bool]) -> list[Link]:
        query = select(links.c.artifact, links.c.position, artifacts.c.body, links.c.choice)
        query = query.join_from(links, artifacts, artifacts.c.id == links.c.artifact)
        rows = self._connection.execute(query.where(self._mine, *conditions).order_by(links.c.artifact))
        return [Link(row.artifact, row.position, _codec.load(row.body), row.choice) for row in rows]


def _within(level: int, after: int, through: int) -> tuple[ColumnElement[bool], ...]:
    return links.c.level == level, links.c.position > after, links.c.position <= through


def _only(level: int, link: Link) -> tuple[ColumnElement[bool], ...]:
    return links.c.level == level, links.c.position == link.position, links.c.artifact == link.artifact_id
