"""Write docs/settings.md from the settings' own defaults, bounds and help.

.venv/bin/python scripts/settings_page.py
"""

import json
from pathlib import Path
from typing import Any

from hitherto.settings.profile import GROUPS, Settings

PAGE = Path(__file__).resolve().parent.parent / "docs" / "settings.md"

_OPENING = """# Settings

Change one with `hitherto settings NAME=VALUE` or `library.configure(NAME=VALUE)`. They are kept in \
[profiles](profiles.md). `scripts/settings_page.py` writes this page."""
_LONGEST_IN_A_CELL = 60


def page() -> str:
    schemas, defaults = Settings.model_json_schema()["properties"], Settings().model_dump(mode="json")
    blocks = [_OPENING]
    for heading, names in GROUPS.items():
        rows, long_defaults = ["| setting | default | values | meaning |", "|---|---|---|---|"], []
        for name in names:
            default = f"`{_json(defaults[name])}`"
            if len(default) > _LONGEST_IN_A_CELL:
                default = "below"
                long_defaults.append(f"### {name}\n\n````text\n{_in_full(defaults[name])}\n````")
            rows.append(
                f"| `{name}` | {default} | {_values(schemas[name])} | {schemas[name]['description']} |"
            )
        blocks += [f"## {heading}", "\n".join(rows), *long_defaults]
    return "\n\n".join(blocks) + "\n"


def _values(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    match schema["type"]:
        case "boolean":
            return "`true`, `false`"
        case "string":
            return f"up to {schema['maxLength']:,} characters"
        case "array":
            return f"a list of up to {schema['maxItems']}"
    least = f"{schema['minimum']:,}" if "minimum" in schema else f"above {schema['exclusiveMinimum']:,}"
    return f"{least} to {schema['maximum']:,}"


def _in_full(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(_in_full, value))
    return value if isinstance(value, str) else _json(value)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
