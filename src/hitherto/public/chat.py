"""The Chat: its messages, its memory, its branches and its exports."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

from hitherto.engine import (
    branches,
    cast,
    facts,
    knowing,
    listings,
    message_data,
    pins,
    pools,
    read_memory,
    scenes,
)
from hitherto.engine.branches import Comparison
from hitherto.engine.cast import with_default_names
from hitherto.engine.corrections import checked_statement, correcting, statement_with
from hitherto.engine.embedding import search_notice
from hitherto.engine.engine import Engine, Progress
from hitherto.engine.listings import ChatDetails, ChatSummary
from hitherto.engine.lorebooks import authors_note, books_in_force, set_authors_note
from hitherto.engine.message_data import set_data
from hitherto.engine.recall import find_facts, recall
from hitherto.engine.sync import Synced, leave_to_the_person, sync
from hitherto.engine.turn import PromptRequest, plan_prompt, ready_to_plan
from hitherto.engine.versions import (
    MessageVersions,
    RunningVersions,
    SceneVersions,
    combined_recap,
    rebuild_from,
)
from hitherto.errors import InvalidValueError, NotFoundError
from hitherto.formats.writing import render_recap, write_file
from hitherto.jobs.build import BuildReport, build
from hitherto.memory.recaps import Fact, Line
from hitherto.memory.spans import END
from hitherto.memory.story import LoreEntry, RunningRecap, Scene, Story
from hitherto.prompt.activation.entries import AuthorsNote
from hitherto.prompt.blocks import Context
from hitherto.public.auto_lorebook import AutoLorebook
from hitherto.public.history import History
from hitherto.public.lorebooks import Lorebook
from hitherto.public.queue import Queue
from hitherto.public.transcript import Recaps, Transcript
from hitherto.search.passages import Hit
from hitherto.settings.base import Position, PromptRole
from hitherto.settings.budgets import CONTEXT_BUDGET, PROMPT_BUDGET, RECAP_BUDGET
from hitherto.settings.profile import Settings
from hitherto.store.cast import ChatGroup
from hitherto.store.chats import ChatKind, ChatRow
from hitherto.store.lorebooks import Lorebooks
from hitherto.store.pools import ChatPools
from hitherto.text.arguments import checked_count, checked_index, checked_title
from hitherto.text.clean import clean_text
from hitherto.timeline import changes
from hitherto.timeline.blocks import as_wires
from hitherto.timeline.cast import Group, changed_record
from hitherto.timeline.messages import Message, Role
from hitherto.timeline.whispers import checked_names
from hitherto.timeline.wire import from_wire, refuse_unread_blocks
from hitherto.transfer.export import ExportedFile, export_files, write_chat
from hitherto.transfer.export_contents import story
from hitherto.transfer.importing.generated_lorebooks import take_lorebook


def read_wire(items: Iterable[Any]) -> tuple[list[Message], list[tuple[str, ...] | None]]:
    """The messages, and the audience that each was given, if any."""
    messages, audiences = [], []
    for index, item in as_wires(changes.checked_list("messages", items)):
        try:
            to = None
            if isinstance(item, Mapping) and "to" in item:
                to = None if item["to"] is None else checked_names("to", item["to"])
                item = {key: value for key, value in item.items() if key != "to"}
            messages.append(replace(from_wire(item), to=to) if to else from_wire(item))
            changes.checked_text(messages[-1].text)
            refuse_unread_blocks(messages[-1])
        except InvalidValueError as error:
            raise InvalidValueError(f"Item {index}: {error}") from None
        audiences.append(to)
    return messages, audiences


@dataclass(frozen=True, slots=True)
class Relative:
    """A chat in the tree of its family."""

    chat: "Chat"
    cut_id: int | None
    """The last message that it took from its parent."""
    children: tuple["Relative", ...]


@dataclass(frozen=True, slots=True)
class SyncReport:
    """What following another program changed, counted in messages."""

    chat: "Chat"
    """The chat that now matches the other program. After a conflict it is a new branch."""
    added: int
    changed: int
    deleted: int
    branched: bool


class Chat:
    """One chat of a library. A call that changes it is on disk when it returns.

    A handle that holds no state: every call reads or writes the library, and any thread may make it.
    """

    def __init__(self, engine: Engine, chat_id: str) -> None:
        self._engine = engine
        self._id = chat_id

    @property
    def id(self) -> str:
        """What `Library.chat` finds it by."""
        return self._id

    @property
    def title(self) -> str:
        """Its name in lists."""
        return self._row().title

    @property
    def character(self) -> str:
        """The name of its character or group, or empty."""
        return self._row().character

    @property
    def user(self) -> str:
        """The name that the user's new messages get, or empty."""
        return self._row().user_name

    @property
    def key(self) -> str | None:
        """The caller's own name for it, from `Library.get_or_create_chat`."""
        return self._row().key

    @property
    def kind(self) -> ChatKind:
        """Whether it began as a chat of its own, or as a branch, checkpoint or sequel."""
        return self._row().kind

    @property
    def message_count(self) -> int:
        """Hidden and forgotten messages included."""
        return self._row().message_count

    @property
    def updated_at(self) -> datetime:
        """When its messages last changed."""
        return datetime.fromtimestamp(self._row().updated_at, UTC)

    def details(self) -> ChatDetails:
        """Its title, count, profile and the rest, read at one moment."""
        with self._engine.reading(self._id) as chat:
            return listings.details(chat)

    def rename(self, title: str) -> None:
        """Give it another title, which cannot be empty."""
        with self._engine.writing(self._id) as chat:
            chat.update(title=checked_title(title))

    def append(
        self,
        role: Role,
        text: str,
        name: str | None = None,
        sent_at: datetime | None = None,
        *,
        reasoning: str | None = None,
        images: Iterable[str] | None = None,
        tool_calls: Iterable[dict[str, Any]] | None = None,
        tool_call_id: str | None = None,
        to: Iterable[str] | None = None,
        user_id: str | int | None = None,
    ) -> Message:
        """Add a message. The name defaults to the chat's user, character or next speaker, and the time to now.

        With `to` it is a whisper, which only those hear. A reply to a whisper is one too, unless `to` is empty.
        `user_id` is your own name for the person who wrote it, for `Library.forget_person`.
        """
        swipe = changes.new_swipe(
            text,
            sent_at=sent_at,
            reasoning=reasoning,
            images=images,
            tool_calls=tool_calls,
            tool_call_id=tool_call_id,
        )
        message = changes.new_message(role, swipe, name, user_id)
        with self._engine.writing(self._id) as chat:
            return chat.append(cast.addressed(chat, [message], [to]))[0]

    def extend(self, messages: Iterable[Mapping[str, Any]]) -> list[Message]:
        """Add messages of Chat Completions, Responses or Anthropic's Messages, all or none.

        Each may also have a `name`, a `sent_at`, a `to` and a `user_id`. A file or a sound is refused.
        """
        new, audiences = read_wire(messages)
        with self._engine.writing(self._id) as chat:
            return chat.append(cast.addressed(chat, new, audiences))

    def messages(self, *, last: int | None = None, before: int | None = None) -> list[Message]:
        """The path, hidden messages included; or its `last` few, `before` a message or before the end."""
        with self._engine.reading(self._id) as chat:
            position = END if before is None else chat.path.get(before).position
            if last is None:
                return chat.path.between(0, position - 1)
            return chat.path.before(position, checked_count("last", last))

    @property
    def transcript(self) -> Transcript:
        """The messages a page at a time, with their marks."""
        return Transcript(self._engine, self._id)

    def message(self, message_id: int) -> Message:
        """The message with this id."""
        with self._engine.reading(self._id) as chat:
            return chat.path.get(message_id)

    def message_at(self, index: int) -> Message:
        """By its place in the chat, counted from 0 or back from -1. Unlike an id, that shifts with deletions."""
        with self._engine.reading(self._id) as chat:
            message, count = chat.path.at(checked_index(index)), chat.row.message_count
        if message is None:
            have = f"messages 0 to {count - 1}, so none at index {index}" if count else "no messages"
            raise NotFoundError(f"This chat has {have}.")
        return message

    def index_of(self, message_id: int) -> int:
        """A message's place in the chat, counted from 0."""
        with self._engine.reading(self._id) as chat:
            return listings.index_of(chat, chat.path.get(message_id))

    def edit(self, message_id: int, text: str, *, minor: bool = False) -> Message:
        """Reword the selected swipe. Memory that cites it goes at once, unless the edit is `minor`."""
        return self._change(message_id, lambda message: changes.edit(message, text, minor=minor))

    def swipe(
        self, message_id: int, text: str, *, sent_at: datetime | None = None, reasoning: str | None = None
    ) -> Message:
        """Add another wording and select it."""
        swipe = changes.new_swipe(text, sent_at=sent_at, reasoning=reasoning)
        return self._change(message_id, lambda message: changes.add_swipe(message, swipe))

    def select_swipe(self, message_id: int, index: int) -> Message:
        """Go to another wording, counted from 0. Memory follows."""
        return self._change(message_id, lambda message: changes.select_swipe(message, index))

    def delete_swipe(self, message_id: int, index: int) -> Message:
        """Delete one wording, counted from 0."""
        return self._change(message_id, lambda message: changes.delete_swipe(message, index))

    def hide(self, message_id: int, hidden: bool = True) -> Message:
        """Take a message out of the verbatim window. It is still remembered."""
        return self._change(message_id, lambda message: replace(message, hidden=bool(hidden)))

    def forget(self, message_id: int, forgotten: bool = True) -> Message:
        """Take a message out of the window and out of memory. It stays in the chat."""
        with self._engine.writing(self._id) as chat:
            leave_to_the_person(chat, message := chat.path.get(message_id))
            return chat.replace(message, replace(message, forgotten=bool(forgotten)))

    def delete(self, message_id: int) -> None:
        """Delete a message with all its swipes. Memory that cites it goes at once."""
        with self._engine.writing(self._id) as chat:
            chat.remove(chat.path.get(message_id))

    def get_data(self, message_id: int | None, key: str | None = None, default: Any = None) -> Any:
        """A value of the selected swipe, or with no key all of them. A missing message or key gives `default`."""
        plain = isinstance(key, str) and key not in message_data.RESERVED_KEYS
        with (self._engine.reading if plain else self._engine.reading_up_to_date)(self._id) as chat:
            found = chat.path.find([message_id or 0])
            if not found:
                return default
            data = found[0].swipe.data if plain else message_data.all_data(chat, found[0])
        return data if key is None else data.get(key, default) if isinstance(key, str) else default

    def set_data(self, message_id: int, values: Mapping[str, Any] | None = None, /, **more: Any) -> None:
        """Set JSON values on the selected swipe, in one atomic write."""
        if not isinstance(values, Mapping | None):
            raise InvalidValueError("Give message data as keywords or as a dict: set_data(id, memory='…').")
        with self._engine.writing(self._id) as chat:
            message_data.set_data(chat, chat.path.get(message_id), {**(values or {}), **more})

    def previous_swipe_recap(self, message_id: int | None) -> Any:
        """The `memory` of the swipe before the selected one, or None."""
        with self._engine.reading_up_to_date(self._id) as chat:
            found = chat.path.find([message_id or 0])
            return message_data.previous_swipe_recap(chat, found[0]) if found else None

    @property
    def memory_enabled(self) -> bool:
        """Whether memory is on here, by its own switch or the library's."""
        with self._engine.reading(self._id) as chat:
            return chat.memory_enabled

    def toggle_memory(self, value: bool | None = None) -> bool:
        """Switch memory on, off or over, and return the new state. In global mode this switches every chat."""
        if value not in (None, True, False):
            raise InvalidValueError(f"Memory is switched with True, False or None; got {value!r:.40}.")
        with self._engine.writing(self._id) as chat:
            enabled = not chat.memory_enabled if value is None else bool(value)
            chat.decline_memory(False)
            switch = chat.preferences.switch()
            if switch.global_mode:
                chat.preferences.set_switch(replace(switch, global_enabled=enabled))
                chat.chats.update_all()
            else:
                chat.update(memory_enabled=enabled)
            return enabled

    @property
    def queue(self) -> Queue:
        """The model calls that it still needs."""
        return Queue(self._engine, self._id)

    def build(self, *, progress: Callable[[Progress], None] | None = None) -> BuildReport:
        """Do the pending work now, whatever its size. A model's failures are in the report, not raised."""
        return build(self._engine, self._id, progress or (lambda _: None))

    def context(
        self,
        query: str | None = None,
        budget: int = CONTEXT_BUDGET,
        *,
        window_start: int | None = None,
        speaker: str | None = None,
    ) -> Context:
        """Memory alone, empty when it is off. `window_start` is the first message that you send yourself.

        It has only what `speaker` may know. In a group that is `next_speaker()` by default.
        """
        if speaker is not None:
            with self._engine.reading(self._id) as chat:
                speaker = (
                    cast.whose_turn(chat, speaker) if chat.group else checked_names("speaker", [speaker])[0]
                )
        query, budget = clean_text(query or "").strip() or None, checked_count("budget", budget)
        with ready_to_plan(self._engine, self._id, query=query, speaker=speaker) as chat:
            start = END if window_start is None else chat.path.get(window_start).position
            return plan_prompt(chat, PromptRequest(budget, speaker, memory_beside=start, query=query)).memory

    def prompt(
        self,
        max_tokens: int = PROMPT_BUDGET,
        *,
        system: str = "",
        speaker: str | None = None,
        before: int | None = None,
    ) -> list[dict[str, Any]]:
        """Instructions, the card, memory and the recent messages, as OpenAI-style dicts.

        Leave room for the reply. In a group it asks for a reply by `speaker`, by default `next_speaker()`.
        With `before`, a message's id, it is the prompt for writing that message again. Nothing is changed.
        """
        max_tokens, system = checked_count("max_tokens", max_tokens, 1), clean_text(system)
        through = END
        if before is not None or speaker is not None:
            with self._engine.reading(self._id) as chat:
                through = END if before is None else chat.path.get(before).position - 1
                speaker = None if speaker is None else cast.whose_turn(chat, speaker)
        with ready_to_plan(self._engine, self._id, through, speaker=speaker) as chat:
            return plan_prompt(chat, PromptRequest(max_tokens, speaker, through, system)).prompt().messages

    def recap(self, budget: int = RECAP_BUDGET) -> RunningRecap:
        """The story so far, in at most `budget` tokens."""
        with self._engine.reading_up_to_date(self._id) as chat:
            return read_memory.recap_of(
                chat, read_memory.coarsest_parts(chat, END), checked_count("budget", budget)
            )

    def combined_recap(self, first_id: int | None = None, last_id: int | None = None) -> str:
        """The message recaps of a range that are not excluded, a line each."""
        with self._engine.reading_up_to_date(self._id) as chat:
            after = 0 if first_id is None else chat.path.get(first_id).position - 1
            return combined_recap(chat, after, END if last_id is None else chat.path.get(last_id).position)

    def scenes(self) -> list[Scene]:
        """Every scene in story order, each with its recap."""
        with self._engine.reading_up_to_date(self._id) as chat:
            return read_memory.scenes(chat, read_memory.scene_parts(chat))

    def story(self, budget: int = RECAP_BUDGET) -> Story:
        """The messages, scenes, running recap and lore, all read at one moment."""
        with self._engine.reading_up_to_date(self._id) as chat:
            return story(chat, checked_count("budget", budget))

    def sources(self, of: Line | Fact | Scene) -> list[Message]:
        """The messages that a line, a fact or a scene's recap came from."""
        lines = of.lines if isinstance(of, Scene) else [of.line if isinstance(of, Fact) else of]
        with self._engine.reading(self._id) as chat:
            return chat.path.find(id_ for line in lines for id_ in line.message_ids)

    @property
    def group(self) -> Group | None:
        """Its group, or None if it is not a group's."""
        with self._engine.reading(self._id) as chat:
            return chat.group

    def change_group(self, /, **changes: Any) -> Group:
        """As `Library.groups.change`. It also reaches the group of an imported chat, which is that chat's own."""
        with self._engine.writing(self._id) as chat:
            if chat.group is None:
                raise InvalidValueError("This chat is not a group's.")
            ChatGroup(chat.connection, chat.row).put(group := changed_record(chat.group, changes))
            return group

    def next_speaker(self) -> str | None:
        """The member whom the last message mentions, else the next in turn. None if all are muted, or no group."""
        with self._engine.reading(self._id) as chat:
            return cast.next_speaker(chat)

    def use_persona(self, name: str) -> None:
        """From now on the user is this persona. Earlier messages stay, but for an unanswered greeting."""
        with self._engine.writing(self._id) as chat:
            cast.use_persona(chat, name)

    def end_scene(self, message_id: int, title: str | None = None) -> None:
        """Draw a break after a message."""
        with self._engine.writing(self._id) as chat:
            scenes.end_scene(chat, chat.path.get(message_id), title)

    def move_break(self, message_id: int, to: int) -> None:
        """End at another message the scene that ends at this one."""
        with self._engine.writing_up_to_date(self._id) as chat:
            scenes.move_break(chat, chat.path.get(message_id), chat.path.get(to))

    def remove_break(self, message_id: int) -> None:
        """Join the scene that ends at this message to the next. The break is not detected again."""
        with self._engine.writing_up_to_date(self._id) as chat:
            scenes.remove_break(chat, chat.path.get(message_id))

    def rename_scene(self, message_id: int, title: str) -> None:
        """Name the scene that holds this message. An empty name brings back the writer's title."""
        with self._engine.writing_up_to_date(self._id) as chat:
            scenes.rename_scene(chat, chat.path.get(message_id), title)

    @property
    def recaps(self) -> Recaps:
        """Finds recaps by their state, and acts on many at once."""
        return Recaps(self._engine, self._id)

    def message_recap(self, message_id: int) -> History:
        """The versions of this message's recap."""
        return History(self._engine, self._id, lambda chat: MessageVersions(chat, chat.path.get(message_id)))

    def scene_recap(self, message_id: int) -> History:
        """The versions of the recap of the scene that holds this message."""
        return History(self._engine, self._id, lambda chat: SceneVersions(chat, chat.path.get(message_id)))

    def running_recap(self, budget: int = RECAP_BUDGET) -> History:
        """Up to the last closed scene. An edit corrects the scenes that its lines came from."""
        budget = checked_count("budget", budget)
        return History(self._engine, self._id, lambda chat: RunningVersions(chat, budget))

    def exclude(self, message_id: int, excluded: bool = True) -> None:
        """Keep a message's recap, and lines that cite only that message, out of the context."""
        with self._engine.writing(self._id) as chat:
            set_data(chat, chat.path.get(message_id), {"exclude": bool(excluded)})

    def rebuild_from(self, message_id: int) -> None:
        """Have the model write every scene again from this message's on. The old versions are kept."""
        with self._engine.writing_up_to_date(self._id) as chat:
            rebuild_from(chat, chat.path.get(message_id))
            chat.update()

    def find_line(self, words: str, *, pinned: bool = False) -> Line:
        """The one line of its memory, or of its pins, that has these words. Several or none are an error."""
        lines = [pin for pin in self.pins() if isinstance(pin, Line)]
        if not pinned:
            lines += [line for scene in self.scenes() for line in scene.lines]
            lines += [line for section in self.recap().sections for line in section.lines]
            with self._engine.reading_up_to_date(self._id) as chat:
                lines += facts.standing_lines(
                    facts.view(chat), lambda text: words.casefold() in text.casefold()
                )
        found = {line.text: line for line in reversed(lines) if words.casefold() in line.text.casefold()}
        if words in found or len(found) == 1:
            return found.get(words) or found.popitem()[1]
        kind = "pinned line" if pinned else "line of this chat's memory"
        how_many = f"{len(found)} lines hold" if found else f"No {kind} holds"
        raise NotFoundError(f"{how_many} {words!r:.60}. Give words that are in exactly one.")

    def pin(self, what: int | Line) -> None:
        """Make a message, by its id, or a line of a recap or of the lore always reach the model."""
        with self._engine.writing_up_to_date(self._id) as chat:
            if isinstance(what, Line):
                pins.pin_line(chat, what)
            else:
                chat.pins.add_message(chat.path.get(what).position)

    def unpin(self, what: int | Line) -> None:
        """Undo `pin`."""
        with self._engine.writing_up_to_date(self._id) as chat:
            if isinstance(what, Line):
                pins.unpin_line(chat, what)
            else:
                chat.pins.remove_message(chat.path.get(what).position)

    def pins(self) -> list[Line | Message]:
        """The pinned lines that hold, those of the lore first; then the pinned messages."""
        with self._engine.reading(self._id) as chat:
            if not pins.has_pinned_lore(chat):  # Only lore needs the chat's upkeep.
                return pins.all_pinned(chat)
        with self._engine.reading_up_to_date(self._id) as chat:
            return pins.all_pinned(chat)

    @property
    def profile(self) -> str:
        """The name of its own profile, else of its character's or group's, else of the active one."""
        with self._engine.reading(self._id) as chat:
            return chat.profile_name

    @property
    def settings(self) -> Settings:
        """Those of its profile."""
        with self._engine.reading(self._id) as chat:
            return chat.settings

    def use_profile(self, name: str | None) -> None:
        """Give this chat a profile of its own, or with None take it away.

        A branch inherits it only if it would otherwise lose a safeguard.
        """
        with self._engine.writing(self._id) as chat:
            profiles = chat.preferences.profiles
            profiles.assign_to_chat(chat.row, None if name is None else profiles.find(name))
            chat.update()

    def profile_notice(self) -> str | None:
        """Call it when a person opens this chat: what to tell them if that loads another profile than the last.

        It is always None unless `Library.profiles.notify_on_switch` is on.
        """
        with self._engine.reading(self._id) as chat:
            if chat.preferences.profiles.catalogue().last_loaded in (None, chat.profile):
                return None
        with self._engine.writing(self._id) as chat:
            if chat.preferences.profiles.catalogue().last_loaded is not None:
                chat.preferences.profiles.update(last_loaded=chat.profile)
            return f'Loaded the profile "{chat.profile_name}"'

    def recall(self, query: str, limit: int = 20) -> list[Hit]:
        """The messages of the whole path that bear on a query, best first. Forgotten ones are never found."""
        query, limit = clean_text(query).strip(), checked_count("limit", limit)
        return recall(self._engine, self._id, query, limit) if query and limit else []

    @property
    def pools(self) -> ChatPools:
        """The pools that it shares into, and those that it draws on."""
        with self._engine.reading(self._id) as chat:
            return pools.pools_of(chat)

    def share(self, pool: str, shared: bool = True) -> None:
        """Let the chats that draw on a pool have this one's memory. False stops that, for its branches too."""
        with self._engine.writing(self._id) as chat:
            pools.choose(chat, "shares", pool, shared)

    def draw_on(self, pool: str, drawing: bool = True) -> None:
        """Have its turns call up facts and messages from the chats that share into a pool. False stops that."""
        with self._engine.writing(self._id) as chat:
            pools.choose(chat, "draws_on", pool, drawing)

    def remember_other_chats(self, remembering: bool = True) -> None:
        """Have all chats with its character or group, past and future, share one pool. False stops that."""
        with self._engine.writing(self._id) as chat:
            pools.remember_other_chats(chat, remembering)

    @property
    def search_notice(self) -> str | None:
        """Says so if search must do without its embedding model, as before the download or with no network."""
        with self._engine.reading(self._id) as chat:
            return search_notice(chat)

    def facts(self, query: str | None = None, limit: int | None = None) -> list[Fact]:
        """The facts that hold now, in story order; or with a query those that bear on it, best first.

        A query finds what a model or a person wrote. `recall` finds what the built-in writer quotes.
        """
        limit = None if limit is None else checked_count("limit", limit)
        if query is not None:
            return (
                find_facts(self._engine, self._id, clean_text(query).strip(), limit) if query.strip() else []
            )
        with self._engine.reading_up_to_date(self._id) as chat:
            return knowing.with_knowers(chat, list(islice(facts.standing(chat), limit)))

    def remember(self, text: str) -> Fact:
        """Add a fact of your own. It is sent whenever it bears on the turn, and no model overwrites it."""
        with correcting(self._engine, self._id, "lore") as corrector:
            return corrector.remember(text)

    def strike(self, what: Fact | Line | str, instead: str | None = None) -> Line:
        """Take a statement out of memory, in every view and in any wording, and return it. The messages stay.

        Give a fact, a line of a recap, or words that only one statement has. `instead` goes in its place.
        """
        own = [] if instead is None else [checked_statement(instead)]
        if isinstance(what, str):
            what = statement_with(self._engine, self._id, what)
        with correcting(self._engine, self._id, "scene", strikes=True) as corrector:
            line = corrector.meant(what)
            corrector.correct(line, own)
            return line

    def set_known_to(self, fact: Fact, names: Iterable[str]) -> None:
        """Say who knows one of `facts()`. With no names, everyone does. No model undoes it."""
        with self._engine.writing_up_to_date(self._id) as chat:
            knowing.choose_knowers(chat, fact, names)

    def lore(self, at: int | None = None) -> list[LoreEntry]:
        """The entries of the automatic lorebook, now or as they stood at a message."""
        with self._engine.reading_up_to_date(self._id) as chat:
            message = None if at is None else chat.path.get(at)
            return knowing.entries_with_knowers(chat, facts.entries(chat, message), message)

    @property
    def auto_lorebook(self) -> AutoLorebook:
        """Reads and corrects the entries of `lore`."""
        return AutoLorebook(self._engine, self._id)

    def lorebooks(self) -> list[Lorebook]:
        """The books in force here: this chat's, its character's, and those attached to everything."""
        with self._engine.reading(self._id) as chat:
            here = Lorebooks(chat.connection, chat.row.owner).names()
            return [Lorebook(self._engine, name) for name in books_in_force(chat) if name in here]

    @property
    def authors_note(self) -> AuthorsNote:
        """Its standing instruction, whose text is empty if it has none."""
        with self._engine.reading(self._id) as chat:
            return authors_note(chat)

    def set_authors_note(
        self,
        text: str | None = None,
        *,
        position: Position | None = None,
        depth: int | None = None,
        role: PromptRole | None = None,
        interval: int | None = None,
    ) -> AuthorsNote:
        """Change what is given, and return the note as it now is. An empty text removes it."""
        changes: dict[str, Any] = {
            "text": text,
            "position": position,
            "depth": None if depth is None else checked_count("depth", depth),
            "role": role,
            "interval": None if interval is None else checked_count("interval", interval),
        }
        with self._engine.writing(self._id) as chat:
            given = {name: value for name, value in changes.items() if value is not None}
            return set_authors_note(chat, replace(authors_note(chat), **given))

    def branch(self, at: int | None = None, *, swipe: int | None = None, title: str | None = None) -> "Chat":
        """A new chat with the messages and memory up to and including `at`, by default the last message."""
        return self._branch("branch", at, swipe, title)

    def checkpoint(self, name: str, at: int | None = None, *, swipe: int | None = None) -> "Chat":
        """A named branch, to come back to."""
        return self._branch("checkpoint", at, swipe, checked_title(name))

    def continue_in_new_chat(self, title: str | None = None) -> "Chat":
        """A new chat with all this one's memory and an empty window: the old messages are there, hidden."""
        with self._engine.writing_up_to_date(self._id) as chat:
            return Chat(self._engine, branches.sequel(chat, title and checked_title(title)).row.public_id)

    def family(self) -> list[Relative]:
        """The tree of this chat's branches and ancestors. It has several roots if the first chat is gone."""
        with self._engine.reading(self._id) as chat:
            rows = chat.chats.family(chat.row.family)
        rows_below: dict[str | None, list[ChatRow]] = {}
        for row in rows:
            rows_below.setdefault(row.parent_id, []).append(row)
        # A parent may have been imported after its branch, so age does not give the order.
        downward = list(rows_below[None])
        for row in downward:
            downward += rows_below.get(row.public_id, ())
        children: dict[str | None, list[Relative]] = {}
        for row in reversed(downward):
            children.setdefault(row.parent_id, []).insert(0, self._relative(row, children))
        return children[None]

    def relatives(self) -> list[ChatSummary]:
        """The chats of `family` as a flat list, this one included."""
        with self._engine.reading(self._id) as chat:
            return [listings.summary(ChatSummary, row) for row in chat.chats.family(chat.row.family)]

    def compare(self, other: "Chat") -> Comparison:
        """Where it parts from another chat of its family, and what each has from there on."""
        if not isinstance(other, Chat):
            raise InvalidValueError("Compare it with a Chat, as in library.chat(chat_id).")
        with self._engine.reading(self._id) as chat:
            return branches.compare(chat, chat.open(chat.chats.get(other.id)))

    def sync(self, messages: Iterable[Mapping[str, Any]]) -> SyncReport:
        """Follow another program, given its whole chat as OpenAI-style messages. What is unchanged keeps its memory."""
        theirs, _ = read_wire(messages)
        with self._engine.writing(self._id) as chat:
            return sync_report(self._engine, sync(chat, with_default_names(chat, theirs)))

    def export(
        self,
        path: str | os.PathLike[str],
        format: str = "sillytavern",
        *,
        overwrite: bool = False,
        family: bool = False,
    ) -> list[Path]:
        """Write the chat with its memory, as `sillytavern` (with its lorebook beside it), `markdown`, `html` or `json`.

        With `family` its relatives come too: in one `json` file, or in SillyTavern's folders under `path`.
        Gives the files that it wrote.
        """
        return write_chat(self, Path(path), format, overwrite=overwrite, family=family)

    def export_files(self, format: str = "sillytavern", *, family: bool = False) -> list[ExportedFile]:
        """What `export` writes, as names and bytes."""
        return export_files(self, format, family=family)

    def export_recap(
        self,
        path: str | os.PathLike[str] | None = None,
        format: str = "markdown",
        *,
        budget: int = RECAP_BUDGET,
        overwrite: bool = False,
    ) -> str:
        """What `hitherto recap` tells, as `markdown`, `html` or `json`. With a path it is also written there."""
        text = render_recap(self.story(budget), format)
        if path is not None:
            write_file(Path(path), text, overwrite=overwrite)
        return text

    def take_lorebook(self) -> None:
        """Give this imported chat all the memory in a generated lorebook that went to a relative."""
        with self._engine.writing(self._id) as chat:
            take_lorebook(chat)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Chat) and other._id == self._id

    def __hash__(self) -> int:
        return hash(self._id)

    def __repr__(self) -> str:
        return f"<Chat {self._id}>"

    def _row(self) -> ChatRow:
        with self._engine.reading(self._id) as chat:
            return chat.row

    def _change(self, message_id: int, change: Callable[[Message], Message]) -> Message:
        with self._engine.writing(self._id) as chat:
            message = chat.path.get(message_id)
            return chat.replace(message, change(message))

    def _branch(self, kind: ChatKind, at: int | None, swipe: int | None, title: str | None) -> "Chat":
        with self._engine.writing(self._id) as chat:
            cut = chat.path.last() if at is None else chat.path.get(at)
            new = branches.branch(chat, cut, kind, title and checked_title(title), swipe)
            return Chat(self._engine, new.row.public_id)

    def _relative(self, row: ChatRow, children: Mapping[str | None, list[Relative]]) -> Relative:
        return Relative(Chat(self._engine, row.public_id), row.cut_id, tuple(children.get(row.public_id, ())))


def sync_report(engine: Engine, synced: Synced) -> SyncReport:
    chat = Chat(engine, synced.chat.row.public_id)
    return SyncReport(chat, synced.added, synced.changed, synced.deleted, synced.branched)
