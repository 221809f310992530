"""Schemathesis sends each route what its schema allows and forbids. SCHEMATHESIS_EXAMPLES makes the run longer."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from hitherto.server.app import openapi

SCHEMA = schemathesis.openapi.from_dict(openapi())
# This one calls whatever address it is given.
CALLS_OUT = "try_a_connection"


@pytest.fixture
def story(server, chat):
    server.library.connections.delete("Stand-in")
    ids = [chat.append(role, "Tobias hid the brass key.").id for role in ("user", "assistant", "user")]
    chat.end_scene(ids[1])
    return {"chat_id": chat.id, "other_id": chat.id, "message_id": ids[1]}


@SCHEMA.exclude(operation_id=CALLS_OUT).parametrize()
@settings(
    max_examples=int(os.environ.get("SCHEMATHESIS_EXAMPLES", 3)),
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
def test_no_request_meets_a_fault(server, story, case):
    # Made-up ids would end every request at its 404.
    case.path_parameters.update({name: id_ for name, id_ in story.items() if name in case.path_parameters})
    case.call_and_validate(base_url=server.url, checks=[not_a_server_error, response_schema_conformance])
