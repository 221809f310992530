import json

import pytest

import hitherto
from hitherto import FileError, InvalidValueError


@pytest.fixture
def file(tmp_path):
    return tmp_path / "Mine.json"


def profile_file(**fields):
    return json.dumps({"format": "hitherto-profile", "version": 1, "settings": {}} | fields)


def test_a_profile_goes_to_another_library_with_only_what_was_set(file):
    values = {"recap_template": "Bisher über {{char}}:\n{{running_recap}}", "strip_patterns": [r"\[\d+\]"]}
    with hitherto.open(model=hitherto.Connection("http://127.0.0.1:9/v1", "m", "sk-secret")) as library:
        library.profiles.create("Noir")
        settings = library.profiles.configure("Noir", **values)
        library.profiles.assign("Noir", character="Mara")
        library.profiles.export("Noir", file)
    assert json.loads(file.read_text("utf-8")) == json.loads(profile_file(name="Noir", settings=values))
    with hitherto.open() as library:
        assert library.profiles.import_file(file) == hitherto.Profile("Noir", False, (), (), settings)


def test_neither_an_import_nor_an_export_replaces_anything(profiles, file):
    profiles.export("Default", file)
    with pytest.raises(FileError, match="exists"):
        profiles.export("Default", file)
    with pytest.raises(InvalidValueError, match="already"):
        profiles.import_file(file)
    assert profiles.import_file(file, name="Second").settings == profiles.get("Default").settings


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_an_editor_is_read_and_gives_its_name(profiles, file, encoding):
    file.write_text(profile_file(settings={"recap_depth": 9}) + "\r\n", encoding)
    profile = profiles.import_file(file)
    assert (profile.name, profile.settings.recap_depth) == ("Mine", 9)


def test_a_profile_pasted_in_a_code_fence_with_a_trailing_comma_is_read(profiles, tmp_path):
    pasted = profile_file(name="Mine,}", settings={"recap_depth": 9}).replace("9}", "9,}")
    (file := tmp_path / "pasted.json").write_text(f"```json\n{pasted}\n```\n")
    profile = profiles.import_file(file)
    assert (profile.name, profile.settings.recap_depth) == ("Mine,}", 9)


BAD_FILES = {
    "JSON breaks at line 1": profile_file()[:-5],
    '"format"': "[]",
    "too large": "[" * 100_000,
    "at most 1 MiB": profile_file() + " " * 2**20,
    '"version" 2': profile_file(version=2),
    '"name"': profile_file(name=7),
    '"settings"': profile_file(settings=[]),
    "Bad recap_depth": profile_file(settings={"recap_role": "user", "recap_depth": "deep"}),
    "Bad recap_template": profile_file(settings={"recap_template": "{{summary}}"}),
    "no setting 'api_key'": profile_file(settings={"api_key": "sk"}),
    "auto-recap's": json.dumps({"auto_scene_break_on_load": False, "auto_hide_scene_count": 1}),
    "holds auto-recap": json.dumps({"format_version": "1.0", "preset_name": "Mine", "operations": {}}),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_named_with_its_fault_and_changes_nothing(profiles, file, cause):
    file.write_text(BAD_FILES[cause])
    with pytest.raises(FileError, match=f"Mine.json .*{cause}"):
        profiles.import_file(file)
    assert len(profiles.all()) == 1


def test_a_missing_file_or_a_folder_is_refused(profiles, file):
    for path, cause in ((file, "does not exist"), (file.parent, "is not a profile")):
        with pytest.raises(FileError, match=cause):
            profiles.import_file(path)
