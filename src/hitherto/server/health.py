"""For whatever watches the server."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from hitherto.server.access import TheCaller, TheHub
from hitherto.server.errors import RefusedError

router = APIRouter(include_in_schema=False)


@router.get("/health")
async def health() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@router.get("/ready")
def ready(hub: TheHub) -> dict[str, str]:
    hub.door.check_database()
    return {"status": "ok"}


@router.get("/metrics")
def metrics(hub: TheHub, caller: TheCaller) -> Response:
    if not caller.is_operator:
        raise RefusedError(403, "forbidden", "Only an operator may read the metrics.")
    return Response(generate_latest(hub.metrics.registry), media_type=CONTENT_TYPE_LATEST)
