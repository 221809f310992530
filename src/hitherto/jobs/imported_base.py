"""An imported running recap was paid for, so the scenes and chapters under it ask for no call while it holds."""

from hitherto.jobs.open_chat import OpenChat
from hitherto.memory.plan import Need
from hitherto.memory.spans import join_extents


def unpaid(chat: OpenChat, needs: list[Need]) -> list[Need]:
    covered = _covered_through(chat) if needs else 0
    return [need for need in needs if need.end > covered]


def _covered_through(chat: OpenChat) -> int:
    link = chat.links.running_recap()
    if link is None or link.artifact.provenance.writer != "imported":
        return 0
    parts = chat.spans.largest_parts(0, link.position)
    holds = parts and join_extents([part.recap.extent for part in parts]).checksum == link.artifact.inputs[0]
    return link.position if holds else 0
