import runpy

from support.browser import ROOT


def test_the_pages_types_are_those_of_the_server():
    schema = runpy.run_path(str(ROOT / "web" / "schema.py"))
    is_current = schema["TYPES"].read_text(encoding="utf-8") == schema["types"]()
    assert is_current, "Run: python web/schema.py"
