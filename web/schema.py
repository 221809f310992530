"""Writes the page's types from the server's OpenAPI schema: python web/schema.py"""

import json
import runpy
from pathlib import Path

from hitherto.server.app import openapi

WEB = Path(__file__).resolve().parent
TYPES = WEB / "src" / "api" / "schema.ts"
GENERATOR = "npm:openapi-typescript@7.13.0"

deno = runpy.run_path(str(WEB / "build.py"))["deno"]


def types() -> str:
    generator = ("run", "--no-lock", "--allow-env", "--allow-read", "--allow-sys", GENERATOR)
    return str(deno(*generator, "--default-non-nullable=false", stdin=json.dumps(openapi())))


if __name__ == "__main__":
    TYPES.write_text(types(), encoding="utf-8")
