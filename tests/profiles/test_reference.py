import runpy
from pathlib import Path

import pytest

from hitherto import Settings
from hitherto.settings.profile import GROUPS, TEMPLATES, parse_settings

ROOT = Path(__file__).resolve().parents[2]
SCHEMAS = Settings.model_json_schema()["properties"]
BOUNDS = {
    "boolean": "type",
    "string": "maxLength",
    "array": "maxItems",
    "integer": "maximum",
    "number": "maximum",
}


@pytest.mark.parametrize("name", Settings.model_fields)
def test_a_setting_has_a_default_bounds_a_group_and_help(name):
    schema = SCHEMAS[name]
    assert "default" in schema
    assert "enum" in schema or BOUNDS[schema["type"]] in schema
    assert "maximum" not in schema or schema.keys() & {"minimum", "exclusiveMinimum"}
    assert sum(name in names for names in GROUPS.values()) == 1
    assert schema["description"].endswith(".")
    assert "\n" not in schema["description"]


def test_the_defaults_pass_their_own_checks():
    assert parse_settings(Settings().model_dump(mode="json")) == Settings()


def test_every_prompt_and_template_has_its_macros_checked():
    assert set(TEMPLATES) == {name for name in SCHEMAS if name.endswith(("_template", "_prompt"))}


def test_the_reference_page_is_up_to_date():
    script = runpy.run_path(str(ROOT / "scripts" / "settings_page.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "Run scripts/settings_page.py."
