"""Stand-ins on loopback for the servers that have presets, as docs/connections.md describes them."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from support.model_server import ModelServer, Request, _Handler

KEY = "sk-marker-7Qx/91+zzKEYzz"
_OPENAI_SAMPLING = {"temperature", "top_p", "frequency_penalty", "presence_penalty", "seed"}


def _error(status, message, **more):
    return status, {"error": {"message": message, **more}}


def _google_error(status, message):
    return status, [{"error": {"code": status, "message": message, "status": "INVALID_ARGUMENT"}}]


def _openai(request):
    if "max_tokens" in request.body:
        return _error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    known = {"model", "messages", "stream", "max_completion_tokens", "response_format", *_OPENAI_SAMPLING}
    unknown = sorted(request.body.keys() - known)
    return unknown and _error(400, f"Unknown parameter: '{unknown[0]}'.", type="invalid_request_error")


def _anthropic(request):
    if {"temperature", "top_p"} <= request.body.keys():
        return _error(400, "`temperature` and `top_p` cannot both be specified for this model.")
    prefilled = request.body["messages"][-1]["role"] == "assistant"
    return prefilled and _error(400, "This model does not support assistant message prefill.")


def _gemini(request):
    if "presence_penalty" in request.body:
        return _google_error(400, "Penalty is not enabled for this model")
    unknown = sorted(request.body.keys() & {"frequency_penalty", "seed", "top_k", "min_p"})
    return unknown and _google_error(400, f'Unknown name "{unknown[0]}": Cannot find field.')


def _lmstudio(request):
    plain = request.body.get("response_format", {}).get("type") == "json_object"
    return plain and (400, {"error": "'response_format.type' must be 'json_schema' or 'text'"})


@dataclass(frozen=True)
class Habits:
    model: str = "small"
    listed: tuple = ("small", "large")
    path: str = "/v1"
    bad_key: tuple = _error(401, "Invalid API key")
    no_model: tuple | None = _error(404, "model not found")
    """None where any name is answered."""
    refusal: Callable = field(default=lambda request: None)
    open_list: bool = False


HABITS = {
    "": Habits(),
    "openai": Habits(
        bad_key=_error(401, "Incorrect API key provided.", code="invalid_api_key"),
        no_model=_error(404, "The model does not exist.", code="model_not_found"),
        refusal=_openai,
    ),
    "openrouter": Habits(
        "maker/small",
        ("maker/small", "maker/large"),
        "/api/v1",
        _error(401, "Invalid credentials", code=401),
        _error(400, "That is not a valid model ID", code=400),
        open_list=True,
    ),
    "anthropic": Habits(
        bad_key=_error(401, "Invalid bearer token", type="authentication_error"),
        no_model=_error(404, "model: unknown-one", type="not_found_error"),
        refusal=_anthropic,
    ),
    "gemini": Habits(
        listed=("models/small", "models/large"),
        path="/v1beta/openai",
        bad_key=_google_error(400, "API key not valid. Please pass a valid API key."),
        no_model=_google_error(404, "models/unknown-one is not found"),
        refusal=_gemini,
    ),
    "ollama": Habits(listed=("small:latest", "large:8b"), open_list=True),
    "lmstudio": Habits(refusal=_lmstudio, open_list=True),
    "llamacpp": Habits(listed=("small",), no_model=None, open_list=True),
    "koboldcpp": Habits("koboldcpp/small", ("koboldcpp/small",), no_model=None, open_list=True),
}


class Provider(ModelServer):
    """`requests` has the calls that reached the model, and `received` every request."""

    def __init__(self, preset="", key=KEY):
        super().__init__()
        self.preset, self.key, self.habits = preset, key, HABITS[preset]
        self.listed = self.habits.listed
        self.received = []
        self.url = self.url.removesuffix("/v1") + self.habits.path
        self._http.RequestHandlerClass = _Lister
        self._http.listing = self._listing

    @property
    def fields(self):
        """For `connections.add`. The address is always the stand-in's."""
        return {"preset": self.preset, "base_url": self.url, "model": self.habits.model, "api_key": self.key}

    def _lets_in(self, request):
        return not self.key or request.headers.get("authorization") == f"Bearer {self.key}"

    def _answer(self, request):
        self.received.append(request)
        refusal = (
            (request.path != f"{self.habits.path}/chat/completions" and _error(404, "Not Found"))
            or (not self._lets_in(request) and self.habits.bad_key)
            or (request.body.get("model") != self.habits.model and self.habits.no_model)
            or self.habits.refusal(request)
        )
        return (refusal[0], {}, refusal[1]) if refusal else super()._answer(request)

    def _listing(self, request):
        self.received.append(request)
        if self.listed is None or request.path.partition("?")[0] != f"{self.habits.path}/models":
            return _error(404, "Not Found")
        let_in = self.habits.open_list or self._lets_in(request)
        if self.preset == "anthropic":
            let_in = request.headers.get("x-api-key") == self.key and "anthropic-version" in request.headers
        return (200, {"data": [{"id": name} for name in self.listed]}) if let_in else self.habits.bad_key


class _Lister(_Handler):
    def do_GET(self):  # noqa: N802
        headers = {name.lower(): value for name, value in self.headers.items()}
        status, body = self.server.listing(Request(self.path, headers, {}))
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
