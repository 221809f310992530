import runpy
from pathlib import Path

script = runpy.run_path(str(Path(__file__).resolve().parents[2] / "scripts" / "check_wheel.py"))
WHOLE = [pattern.replace("*", "a") for patterns in script["CONTENTS"].values() for pattern in patterns]


def test_a_missing_or_stray_file_is_named():
    assert script["faults_in"](WHOLE, ["hitherto/a.py"]) == []
    names = [*(name for name in WHOLE if not name.endswith("page.js")), "hitherto/library.db"]
    assert script["faults_in"](names, ["hitherto/b.py"]) == [
        "The wheel lacks hitherto/server/static/page.js, of the page.",
        "The wheel lacks hitherto/b.py.",
        "The wheel has a stray file: hitherto/library.db.",
    ]
