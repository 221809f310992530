"""What a page needs to know before anything else, and the library's memory switch."""

from importlib.metadata import version

from fastapi import APIRouter

from hitherto import MemorySwitch
from hitherto.integrations.replies import chat_model
from hitherto.server.access import OwnLibrary, TheServerState
from hitherto.server.api.shapes import Body, View, Whole
from hitherto.server.options import SaveMode
from hitherto.settings.unopened import CLUTTER, KEY_FILES

router = APIRouter()

_VERSION = version("hitherto")


class Features(View):
    chat_history: bool
    chat_history_save_modes: list[SaveMode]


class ChatModel(View):
    name: str
    """The connection's; empty for the one that the HITHERTO_ variables give."""
    model: str
    context_size: int | None
    """As it was set. Without it, the server is asked."""


class Unopened(View):
    """Patterns for the whole names that an import never opens, so that a page need not upload those files."""

    key_files: str
    clutter: str


class Config(View):
    version: str
    features: Features
    chat_history_save_modes: list[SaveMode]
    model: ChatModel | None
    """What writes replies, if anything does."""
    unopened: Unopened


class SwitchChange(Body):
    default_enabled: bool | None = None
    global_mode: bool | None = None
    global_enabled: bool | None = None


class Text(Body):
    text: str


class TokenCount(View):
    tokens: int


@router.get("/config")
def get_config(server_state: TheServerState, library: OwnLibrary) -> Config:
    modes, model = list(server_state.options.save_modes), chat_model(library)
    return Config(
        version=_VERSION,
        features=Features(chat_history=modes != ["none"], chat_history_save_modes=modes),
        chat_history_save_modes=modes,
        model=None if model is None else ChatModel.model_validate(model),
        unopened=Unopened(key_files=KEY_FILES, clutter=CLUTTER),
    )


@router.get("/memory-switch")
def get_memory_switch(library: OwnLibrary) -> Whole[MemorySwitch]:
    return library.memory_switch


@router.patch("/memory-switch")
def change_memory_switch(library: OwnLibrary, change: SwitchChange) -> Whole[MemorySwitch]:
    return library.set_memory_switch(**change.given())


@router.post("/hard-reset", status_code=204)
def hard_reset(library: OwnLibrary) -> None:
    """Put the settings back to their defaults, except for whatever stops sending or spending."""
    library.hard_reset()


@router.post("/token-count")
def count_tokens(library: OwnLibrary, body: Text) -> TokenCount:
    return TokenCount(tokens=library.count_tokens(body.text))
