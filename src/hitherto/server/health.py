"""For whatever watches the server."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from hitherto.errors import StorageError
from hitherto.server.access import TheCaller, TheHub
from hitherto.server.errors import RefusedError, problem
from hitherto.store.accounts import OPERATOR

router = APIRouter(include_in_schema=False)


@router.get("/health")
async def health() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@router.get("/ready", response_model=None)
def ready(hub: TheHub) -> dict[str, str] | Response:
    try:
        hub.library._database.stamps([OPERATOR])
    except StorageError:
        return problem(503, "storage_error", "The database does not answer.")  # Anyone may ask, so no more.
    return {"status": "ok"}


@router.get("/metrics")
def metrics(hub: TheHub, caller: TheCaller) -> Response:
    if caller.owner != OPERATOR:
        raise RefusedError(403, "forbidden", "Only an operator may read the metrics.")
    return Response(generate_latest(hub.metrics.registry), media_type=CONTENT_TYPE_LATEST)
