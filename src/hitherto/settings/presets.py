"""What is known of the common model servers. docs/connections.md says how much of it is confirmed."""

from dataclasses import dataclass
from typing import Literal

from hitherto.errors import InvalidValueError

DEFAULT_CONTEXT_SIZE = 16_384
# For servers that may cut a long prompt short and not say so.
_CAUTIOUS_CONTEXT_SIZE = 4096


@dataclass(frozen=True, slots=True)
class Preset:
    base_url: str = ""
    context_size: int = DEFAULT_CONTEXT_SIZE
    concurrent_calls: int = 2
    needs_key: bool = False
    limit_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    takes_schema: bool = True
    unsent: tuple[str, ...] = ()
    """Sampling fields that the server refuses or ignores."""


PRESETS = {
    "openai": Preset(
        "https://api.openai.com/v1",
        needs_key=True,
        limit_field="max_completion_tokens",
        unsent=("top_k", "min_p"),
    ),
    "openrouter": Preset("https://openrouter.ai/api/v1", needs_key=True),
    "anthropic": Preset(
        "https://api.anthropic.com/v1",
        needs_key=True,
        takes_schema=False,
        unsent=("top_k", "min_p", "frequency_penalty", "presence_penalty", "seed"),
    ),
    "gemini": Preset(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        needs_key=True,
        unsent=("top_k", "min_p", "frequency_penalty", "presence_penalty", "seed"),
    ),
    "ollama": Preset("http://localhost:11434/v1", _CAUTIOUS_CONTEXT_SIZE, 1, unsent=("top_k", "min_p")),
    "lmstudio": Preset("http://localhost:1234/v1", _CAUTIOUS_CONTEXT_SIZE, 1),
    "llamacpp": Preset("http://localhost:9931/v1", concurrent_calls=1),
    "koboldcpp": Preset("http://localhost:5001/v1", _CAUTIOUS_CONTEXT_SIZE, 1),
}


def preset_name(spelling: str) -> str:
    """Takes a server's name as its makers write it, such as "LM Studio" or "llama.cpp"."""
    name = "".join(filter(str.isalnum, str(spelling))).lower()
    if spelling and name not in PRESETS:
        raise InvalidValueError(f"A connection's preset must be one of {', '.join(PRESETS)}.")
    return name if spelling else ""


def preset_for(spelling: str) -> Preset:
    return PRESETS.get(preset_name(spelling), Preset())
