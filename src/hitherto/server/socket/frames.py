"""Reads a socket's frame into one of the protocol's messages."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from hitherto.errors import InvalidValueError
from hitherto.formats.loose import as_dict
from hitherto.formats.records import finite
from hitherto.server.errors import first_complaint
from hitherto.server.socket import protocol
from hitherto.text.clean import clean_json, clean_text

_IDS = ("conversation_id", "turn_id", "call_id")


def read_frame(frame: str | bytes, *, in_pieces: bool) -> protocol.Incoming | protocol.Error:
    """Not with pydantic's parser, which refuses a whole message for half an emoji."""
    try:
        given = as_dict(json.loads(frame, parse_float=finite, parse_constant=finite))
    except (ValueError, RecursionError):
        return error_about({}, "invalid_value", "A message must be a JSON object.")
    try:
        # The other half may come with the next piece.
        cleaned = given if given.get("type") == "piece" else clean_json(given)
        return (protocol.ERRAND if in_pieces else protocol.INCOMING).validate_python(cleaned)
    except ValidationError as error:
        return error_about(given, "invalid_value", first_complaint(error.errors()))
    except InvalidValueError as error:
        return error_about(given, "invalid_value", str(error))


def error_about(fields: Mapping[str, Any], error_type: str, message: str) -> protocol.Error:
    """With the message's ids, by which its sender knows to wait no longer."""
    ids = {name: clean_text(fields[name]) for name in _IDS if isinstance(fields.get(name), str)}
    return protocol.Error(error_type=error_type, message=clean_text(message), **ids)
