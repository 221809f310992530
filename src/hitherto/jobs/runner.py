"""Runs a chat's next job: claim it, call the model with no transaction open, and apply the result.

A chat runs one job at a time, under a lease that its runner keeps renewing. If the runner is killed, the lease runs
out and the job, which the plan still holds, is claimed again. A runner whose job is cancelled hangs up.
"""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from hitherto.engine.embedding import embed_in_background
from hitherto.engine.engine import Engine, Progress
from hitherto.engine.models import ModelAccess
from hitherto.engine.transaction import ChatTransaction
from hitherto.errors import (
    HithertoError,
    ModelError,
    ModelRejectedError,
    ModelReplyError,
    ModelUnavailableError,
    NotFoundError,
    StorageError,
    log_fault,
)
from hitherto.jobs.planning import (
    end_quiet_scene,
    expected_spending,
    seconds_until_quiet,
    steps_for,
)
from hitherto.jobs.schedule import (
    Hold,
    InLine,
    Wait,
    backlog_of,
    begin_waiting,
    count_unasked,
    doubts_the_server,
    end_waiting,
    hold_on,
    next_step,
    note_a_pile,
    record_failure,
    record_success,
)
from hitherto.jobs.spending import Spending, count_for_memory, one_call
from hitherto.jobs.tasks import Task, read_task
from hitherto.llm.hanging_up import Line
from hitherto.memory.plan import JobAttempts, Place
from hitherto.store.chats import ChatList
from hitherto.store.queue import CallLine, QueueState
from hitherto.timeline.messages import Provenance

if TYPE_CHECKING:
    from hitherto.llm.replies import Usage
    from hitherto.writers.model.writer import Written


LEASE_SECONDS = 8.0
_POLL_SECONDS = 0.1
_WATCH_SECONDS = 0.25


@dataclass(slots=True)
class Claim:
    chat_id: str
    lease: str
    task: Task
    access: ModelAccess
    jobs_left: int
    tests_first: bool
    """A tiny call goes before the job's own."""
    unasked_tokens: int
    """What it is expected to cost, if it is backlog that nobody has approved."""
    spent: Spending = field(default_factory=Spending)


def claim(
    engine: Engine, chat_id: str, *, approved: bool, progress: Callable[[Progress], None] | None = None
) -> Claim | Wait | Hold | None:
    """The next job, or why there is none. None means that nothing is left to try."""
    with engine.writing_up_to_date(chat_id, progress) as chat:
        access = engine.model_for(chat)
        steps = [] if access is None else steps_for(chat, asked=approved)
        note_a_pile(chat, steps)
        hold = hold_on(chat, access, steps, approved=approved)
        if access and hold == "needs approval":
            begin_waiting(chat, steps, access.model.context_size)
        elif hold != "no model":  # SillyTavern may lend it one.
            end_waiting(chat)
        if hold is not None or access is None:
            return hold
        queue, now = chat.queue.get(), time.time()
        step = next_step(chat, steps, access, now)
        if step is None and queue.approved:
            chat.queue.set(approved=False)
        if step is None or isinstance(step, Wait):
            return step
        if left := queue.lease_left(now):
            return Wait(left if queue.lease is None else _POLL_SECONDS)
        engine.database.lock(chat.connection, f"calls to {access.signature}")
        now = time.time()  # Places in line go by the time at which this lock was won.
        if not CallLine(chat.connection, chat.row).admits(access.signature, access.concurrent_calls, now):
            return InLine(_POLL_SECONDS, access.signature, access.concurrent_calls)
        lease = secrets.token_hex(8)
        level, position = step.need.place
        end_quiet_scene(chat, step.need)
        chat.queue.set(
            lease=lease,
            lease_connection=access.signature,
            lease_until=now + LEASE_SECONDS,
            lease_level=level,
            lease_position=position,
        )
        jobs_left = sum(not step.intent.cancelled for step in steps)
        is_unasked = not (approved or queue.approved) and step in backlog_of(chat, steps)
        unasked = expected_spending(chat, [step] if is_unasked else [], access.model.context_size)
        tests_first = doubts_the_server(chat, steps, step)
    task = None
    try:
        with _attending(engine, chat_id, lease), engine.reading_up_to_date(chat_id) as chat:
            task = _read_if_still_due(engine, chat, step.need.place, access, approved=approved)
    finally:
        if task is None:
            with suppress(HithertoError), engine.writing(chat_id) as chat:
                if chat.queue.get().lease == lease:
                    chat.queue.free_lease()
    if task is None:
        return Wait(0.0)
    return Claim(chat_id, lease, task, access, jobs_left, tests_first, unasked.input_tokens)


def _read_if_still_due(
    engine: Engine, chat: ChatTransaction, place: Place, access: ModelAccess, *, approved: bool
) -> Task | None:
    """In a snapshot, since reading can be slow. The chat may have changed since the lease was taken."""
    steps, in_use = steps_for(chat, asked=approved), engine.model_for(chat)
    if not in_use or in_use.signature != access.signature or hold_on(chat, in_use, steps, approved=approved):
        return None
    step = next((step for step in steps if step.need.place == place), None)
    return None if step is None or step.blocked or step.intent.cancelled else read_task(chat, step)


def run(engine: Engine, job: Claim) -> bool | ModelError:
    """Whether the result was applied, or why there was none."""
    try:
        with _attending(engine, job.chat_id, job.lease):
            outcome = write(job)
            return finish(engine, job, outcome)
    except BaseException:
        # Ctrl-C above all: let the next runner start at once.
        with suppress(HithertoError), engine.writing(job.chat_id) as chat:
            _release(chat, job)
        raise


def write(job: Claim) -> "Written | ModelError":
    from hitherto.llm.connection_check import tiny_call
    from hitherto.llm.errors import UnexplainedError
    from hitherto.writers.model.writer import ModelWriter

    def count(usage: "Usage") -> None:
        job.spent += one_call(usage)

    def fault_of_the_server() -> ModelError | None:
        try:
            with suppress(ModelReplyError):  # Any answer will do.
                count(tiny_call(job.access.model).usage)
        except ModelError as error:
            if isinstance(error, ModelUnavailableError):
                error.turned_away = True  # The job's own request was not paid for.
            return error
        return None

    if job.access.server:
        job.access.server.ask_size()
    if job.tests_first and (fault := fault_of_the_server()):
        return fault
    before, task, intent = job.spent, job.task, job.task.step.intent
    is_last_attempt = 0 < intent.attempts == task.settings.max_attempts - 1 and not intent.outage
    try:
        return task.write(
            ModelWriter(job.access.model, task.settings, count, task.names, alone=is_last_attempt)
        )
    except UnexplainedError as error:
        # If it takes another request, this one's text is the cause, and the other jobs go on.
        return fault_of_the_server() or ModelReplyError(
            f"The model's server answers, but not for this part of the chat. {error.said}".strip()
        )
    except ModelError as error:
        if isinstance(error, ModelUnavailableError) and job.spent != before:
            error.turned_away = False  # The first parts of a long scene were paid for.
        return error


def finish(engine: Engine, job: Claim, outcome: "Written | ModelError") -> bool | ModelError:
    place, model = job.task.step.need.place, job.access.model
    with suppress(NotFoundError), engine.writing_up_to_date(job.chat_id) as chat:
        if job.unasked_tokens and not isinstance(outcome, ModelUnavailableError | ModelRejectedError):
            count_unasked(chat, job.unasked_tokens)
        was_cancelled = chat.queue.get().lease_level is None
        if not _release(chat, job):
            return False  # Another runner has taken over.
        asked_for, intent = job.task.step.intent.regenerate, chat.jobs.all().get(place, JobAttempts())
        if intent.cancelled or (asked_for and not intent.regenerate):
            return False
        if isinstance(outcome, ModelError):
            if was_cancelled:
                return False  # And retried since. Hanging up is no failure.
            signature = job.access.signature
            record_failure(chat, place, outcome, signature, time.time(), server_works=job.tests_first)
            return outcome
        settings_hash = chat.settings.writing_hash
        provenance = Provenance(
            "model",
            datetime.now(UTC),
            model.name,
            chat.profile_name,
            settings_hash,
            model.prefill,
            outcome.reasoning,
        )
        applied = job.task.apply(chat, outcome, provenance)
        if applied:
            record_success(chat, place, asked_again=intent.regenerate and not asked_for)
        return applied
    return False  # The chat has been deleted.


def _release(chat: ChatTransaction, job: Claim) -> bool:
    """Count what was spent, and give the lease up. False if it had been lost."""
    count_for_memory(chat, job.spent)
    queue = chat.queue.get()
    if queue.lease == job.lease:
        # Through the delay the chat keeps its place on the connection, or other chats would fill the pause.
        if delay := chat.settings.job_delay_seconds:
            chat.queue.set(lease=None, lease_level=None, lease_until=time.time() + delay)
        else:
            chat.queue.free_lease()
    return queue.lease == job.lease


@contextmanager
def _attending(engine: Engine, chat_id: str, lease: str) -> Iterator[None]:
    """Renews the lease, and hangs up once the result is not wanted. A caller's function cannot be stopped."""
    done, line = threading.Event(), Line()

    def is_wanted() -> bool:
        try:
            with engine.reading(chat_id) as chat:
                queue = chat.queue.get()
        except NotFoundError:
            return False
        return queue.lease == lease and queue.lease_level is not None

    def renew() -> None:
        with engine.database.writing() as transaction:
            queue = QueueState(transaction, ChatList(transaction, engine.owner).get(chat_id))
            if queue.get().lease == lease:
                queue.set(lease_until=time.time() + LEASE_SECONDS)

    def attend() -> None:
        renewed = time.monotonic()
        while not done.wait(min(_WATCH_SECONDS, LEASE_SECONDS / 4)):
            # If this fails the lease may run out, which costs a call and nothing else.
            with suppress(HithertoError):
                if not is_wanted():
                    line.hang_up()
                if time.monotonic() - renewed >= LEASE_SECONDS / 4:
                    renewed = time.monotonic()
                    renew()

    threading.Thread(target=attend, name="hitherto-lease", daemon=True).start()
    try:
        with line.in_use():
            yield
    finally:
        done.set()


# One turn of background work on one chat.


LOOK_SECONDS = 0.25
"""How often background work looks for chats that are due."""

_log = logging.getLogger("hitherto")
_SECONDS_AFTER_A_FAULT = 30.0
_SECONDS_AFTER_A_STORAGE_FAULT = 5.0


class _StoppingError(Exception):
    pass


class WorkerSignals:
    """What the turns in one process share."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._nudged = threading.Condition()

    def stop(self) -> None:
        self.stopping.set()
        self.nudge()

    def break_off_if_stopping(self, _: Progress) -> None:
        if self.stopping.is_set():
            raise _StoppingError

    def nudge(self) -> None:
        """Have those in line for a connection look at once. Of calls in other processes they learn by polling."""
        with self._nudged:
            self._nudged.notify_all()

    def pause(self) -> bool:
        """False if it is time to stop."""
        with self._nudged:
            self._nudged.wait(LOOK_SECONDS)
        return not self.stopping.is_set()


@dataclass(frozen=True, slots=True)
class Idle:
    """There is no work, but there may be when the chat has gone quiet."""

    seconds: float


def run_next_job(engine: Engine, chat_id: str, signals: WorkerSignals) -> Wait | Idle | Hold | None:
    """Run one job at most. Unless a time is given, the chat needs no other turn until it is woken."""
    started = time.time()
    try:
        job = claim(engine, chat_id, approved=False, progress=signals.break_off_if_stopping)
        # Waiting within the turn lets the scheduler decide who joins the line, and keeps the line short.
        while isinstance(job, InLine):
            if not signals.pause():
                return job
            with engine.reading(chat_id) as chat:
                if CallLine(chat.connection, chat.row).holds_back(job.signature, job.most_calls, time.time()):
                    continue
            job = claim(engine, chat_id, approved=False)
        if isinstance(job, Claim):
            run(engine, job)
            signals.nudge()
            return Wait(0.0)
        if embed_in_background(engine, chat_id):
            return Wait(0.0)
        if job is not None:
            return job
        with engine.reading(chat_id) as chat:
            seconds = seconds_until_quiet(chat)  # It may have gone quiet during this turn.
        return Idle(max(seconds, 0)) if seconds > started - time.time() else None
    except ModelError as error:
        # A server's refusal may quote what it was sent, so the cause is left to `build`.
        _log.warning("Recall does without its embedding model for now (%s).", type(error).__name__)
    except _StoppingError:
        return Wait(0.0)
    except NotFoundError:
        return None
    except StorageError as error:
        if not engine.database.closed:
            _log.warning("Background work will be tried again. %s", error)
        return Wait(_SECONDS_AFTER_A_STORAGE_FAULT)
    except Exception as error:
        if not engine.database.closed:
            log_fault(error)
    return Wait(_SECONDS_AFTER_A_FAULT)
