"""The vectors of the facts in a chat's scene recaps."""

import json
from collections.abc import Iterator, Sequence

from sqlalchemy import bindparam, delete, exists, insert, select

from hitherto.memory.spans import SCENE
from hitherto.store.pointers import ChatTable, mine
from hitherto.store.schema import artifacts, fact_vectors, links

_scenes = mine(links) & (links.c.level == SCENE)
_of_model = (fact_vectors.c.artifact == links.c.artifact) & (fact_vectors.c.model == bindparam("model"))
_UNEMBEDDED = (
    select(links.c.artifact)
    .where(_scenes, links.c.position > bindparam("after"), ~exists().where(_of_model))
    .order_by(links.c.position.desc())
    .limit(bindparam("limit"))
)
_FROM = (
    select(fact_vectors.c.ids, fact_vectors.c.body)
    .join_from(links, fact_vectors, _of_model)
    .where(_scenes, links.c.position >= bindparam("first"), links.c.position <= bindparam("last"))
)


class FactVectors(ChatTable):
    def unembedded(self, model: str, after: int, limit: int) -> list[int]:
        """The ids of the newest artifacts that lack this model's vectors."""
        return [artifact for (artifact,) in self._run(_UNEMBEDDED, model=model, after=after, limit=limit)]

    def between(self, model: str, first: int, last: int) -> Iterator[tuple[list[int], bytes]]:
        """For each version in a stretch: its facts' ids, and their vectors one after another."""
        return (
            (json.loads(ids), body) for ids, body in self._run(_FROM, model=model, first=first, last=last)
        )

    def put(self, model: str, artifact: int, ids: Sequence[int], body: bytes) -> None:
        """Unless the artifact has gone meanwhile. Another model's stay if a branch may use them."""
        if self._connection.scalar(select(artifacts.c.id).where(artifacts.c.id == artifact)):
            replaced = [fact_vectors.c.model == model] if self._has_relatives() else []
            self._connection.execute(
                delete(fact_vectors).where(fact_vectors.c.artifact == artifact, *replaced)
            )
            row = {"artifact": artifact, "model": model, "ids": json.dumps(ids), "body": body}
            self._connection.execute(insert(fact_vectors), row)
