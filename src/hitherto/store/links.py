"""A chat's links to its artifacts: the versions of its recaps."""

from collections.abc import Callable, Iterable
from typing import Any

from sqlalchemy import bindparam, delete, func, insert, select, update

from hitherto.memory.recaps import Artifact, Fact
from hitherto.memory.spans import END, RUNNING, SCENE
from hitherto.memory.validity import Choice, Link
from hitherto.store.chats import ChatRow
from hitherto.store.pointers import ChatTable, mine, release
from hitherto.store.schema import artifacts, links
from hitherto.store.statements import Codec
from hitherto.text.memo import memoize
from hitherto.timeline.messages import Provenance

_codec = Codec(Artifact)

_on_level = mine(links) & (links.c.level == bindparam("on_level"))
_within = _on_level & (links.c.position > bindparam("after")) & (links.c.position <= bindparam("through"))
_one = mine(links) & (links.c.artifact == bindparam("artifact_id"))
_is_chosen = links.c.choice == "chosen"
_links = select(links.c.artifact, links.c.position, artifacts.c.body, links.c.choice).join_from(
    links, artifacts, artifacts.c.id == links.c.artifact
)

_BETWEEN = _links.where(_within)
_WITH_SECRETS = _BETWEEN.where(artifacts.c.body.contains('"known_to":["', autoescape=True))
_CHOSEN = _links.where(_on_level, _is_chosen)
_REACHING = _links.add_columns(links.c.first_position).where(
    _on_level,
    links.c.position >= bindparam("at"),
    links.c.first_position.is_(None) | (links.c.first_position < bindparam("at")),
)
_TOP_LEVEL = select(func.max(links.c.level)).where(mine(links))
_ARTIFACT = select(artifacts.c.body).where(artifacts.c.id == bindparam("artifact_id"))
_STORE = insert(artifacts).returning(artifacts.c.id)
_UPDATE_ONE = update(links).where(_on_level, _one)
_UPDATE_CHOSEN = update(links).where(_within, _is_chosen)
_REMOVE = delete(links).where(_on_level, _one)
_RELEASE_ONE = release(links.c.artifact, artifacts, _one)
_RELEASE_ALL = release(links.c.artifact, artifacts)


class Links(ChatTable):
    table = links
    _last_asked: tuple[int, Provenance] | None = None

    def between(self, level: int, after: int = 0, through: int = END) -> list[Link]:
        """Oldest first."""
        return _as_links(self._run(_BETWEEN, on_level=level, after=after, through=through))

    def labelled_facts(self, after: int, through: int) -> list[tuple[int, Fact]]:
        """Of all the versions of some scenes, those that say who knows them. Each with its version's position."""
        rows = sorted(map(tuple, self._run(_WITH_SECRETS, on_level=SCENE, after=after, through=through)))
        return [(position, fact) for _, position, body, _ in rows for fact in _labelled(body)]

    def chosen(self, level: int) -> list[Link]:
        return [link for link in _as_links(self._run(_CHOSEN, on_level=level)) if link.position <= self._end]

    def running_recap(self) -> Link | None:
        """The latest version of the running recap that a person chose or a file brought."""
        return max(self.chosen(RUNNING), key=lambda link: link.position, default=None)

    def reaching(self, level: int, position: int, first_position: Callable[[Link], int]) -> list[Link]:
        """The versions that may have been written from a position, oldest first.

        `first_position` gives a place before all of a version's messages, and is asked once for each.
        """
        rows = self._run(_REACHING, on_level=level, at=position)
        starts = {row[0]: row[-1] for row in rows}
        found = _as_links(row[:-1] for row in rows)
        for link in found:
            if starts[link.artifact_id] is None:
                starts[link.artifact_id] = start = first_position(link)
                self._run(_UPDATE_ONE, on_level=level, artifact_id=link.artifact_id, first_position=start)
        return [link for link in found if starts[link.artifact_id] < position]

    def top_level(self) -> int:
        return self._value(_TOP_LEVEL) or 0

    def artifact(self, artifact_id: int) -> Artifact:
        return _codec.load(self._value(_ARTIFACT, artifact_id=artifact_id))

    def provenance(self, artifact_id: int) -> Provenance:
        """Each message of a scene asks for it."""
        if self._last_asked is None or self._last_asked[0] != artifact_id:
            self._last_asked = artifact_id, self.artifact(artifact_id).provenance
        return self._last_asked[1]

    def add(
        self, level: int, position: int, artifact: Artifact, choice: Choice = "none", after: int | None = None
    ) -> None:
        """`after` is a place before all of its messages. Without it, the next deletion has to read the version."""
        artifact_id = self._connection.execute(_STORE, {"body": _codec.dump(artifact)}).scalar_one()
        self._insert(
            level=level, position=position, artifact=artifact_id, choice=choice, first_position=after
        )

    def mark(self, level: int, link: Link, choice: Choice) -> None:
        self._run(_UPDATE_ONE, on_level=level, artifact_id=link.artifact_id, choice=choice)

    def clear_choice(self, level: int, after: int, through: int) -> None:
        self._run(_UPDATE_CHOSEN, on_level=level, after=after, through=through, choice="none")

    def remove(self, level: int, link: Link) -> None:
        self._release(_RELEASE_ONE, artifact_id=link.artifact_id)
        self._run(_REMOVE, on_level=level, artifact_id=link.artifact_id)

    def copy_to(self, target: ChatRow, through: int) -> None:
        self._copy(target, links.c.position <= through)

    def release_all(self) -> None:
        self._release(_RELEASE_ALL)


@memoize(512, longest=50_000)  # Each turn asks, for as long as their scenes wait to be written again.
def _labelled(body: str) -> tuple[Fact, ...]:
    return tuple(fact for fact in _codec.load(body).draft.facts if fact.known_to)


def _as_links(rows: Iterable[Any]) -> list[Link]:
    # Sorted here, or SQLite reads all the chat's links through the index that has this order.
    found = (Link(id_, position, _codec.load(body), choice) for id_, position, body, choice in rows)
    return sorted(found, key=lambda link: link.artifact_id)
