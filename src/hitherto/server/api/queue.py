"""A chat's queue. The server works through it by itself."""

from typing import Literal

from fastapi import APIRouter

from hitherto.jobs.schedule import Hold
from hitherto.jobs.status import JobState
from hitherto.memory.plan import JobType
from hitherto.server.access import OwnChat
from hitherto.server.api.shapes import View

router = APIRouter(prefix="/chats/{chat_id}/queue")


class JobView(View):
    id: str
    type: JobType
    message_id: int
    state: JobState
    attempts: int
    max_attempts: int
    error: str | None


class SpendingView(View):
    calls: int
    input_tokens: int
    output_tokens: int


class QueueView(View):
    jobs: list[JobView]
    hold: Hold | None
    expected: SpendingView
    spent: SpendingView
    notice: str | None


@router.get("")
def get_queue(chat: OwnChat) -> QueueView:
    return QueueView.model_validate(chat.queue.status())


@router.post("/{action}")
def steer_queue(chat: OwnChat, action: Literal["pause", "resume", "retry", "clear"]) -> QueueView:
    """`resume` is also the go-ahead for a large backlog, and past the spending cap."""
    getattr(chat.queue, action)()
    return get_queue(chat)


@router.post("/jobs/{job_id}/{action}")
def steer_job(chat: OwnChat, job_id: str, action: Literal["retry", "cancel"]) -> QueueView:
    getattr(chat.queue, action)(job_id)
    return get_queue(chat)
