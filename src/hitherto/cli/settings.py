"""The command that lists and changes settings."""

import json
from typing import Annotated, Any

import typer

import hitherto
from hitherto.cli.arguments import json_or_text, read_text
from hitherto.cli.home import open_library
from hitherto.cli.output import Json, say, show, show_json
from hitherto.cli.panels import Panel

app = typer.Typer()


@app.command(rich_help_panel=Panel.SETTINGS)
def settings(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME[=VALUE]]...", help="NAME alone prints its value. NAME=- reads standard input."
        ),
    ] = None,
    profile: Annotated[str | None, typer.Option(help="This profile, in place of the active one.")] = None,
    as_json: Json = False,
) -> None:
    """List the settings, or change some."""
    from hitherto.settings.profile import GROUPS, check_setting_names

    names = [argument.partition("=")[0] for argument in arguments or []]
    check_setting_names(names)
    changes = dict(_change(argument) for argument in arguments or [] if "=" in argument)
    with open_library() as library:
        profiles = library.profiles
        profile = profiles.active if profile is None else profile
        several = len(profiles.all()) > 1
        current = profiles.configure(profile, **changes) if changes else profiles.get(profile).settings
    values = current.model_dump(mode="json")
    if as_json:
        show_json({name: values[name] for name in names or values})
    elif changes:
        show(_listing(names, values))
        if several:
            say(f"Changed in the profile {profile}. Chats that load another profile keep its settings.")
    elif names:
        show("\n".join(value if isinstance(value := values[name], str) else _json(value) for name in names))
    else:
        show("\n\n".join(f"# {heading}\n{_listing(list(some), values)}" for heading, some in GROUPS.items()))


def _change(assignment: str) -> tuple[str, Any]:
    name, _, written = assignment.partition("=")
    value = json_or_text(text := read_text(written))
    is_text = hitherto.Settings.model_fields[name].annotation is str
    return name, text if is_text and not isinstance(value, str) else value


def _listing(names: list[str], values: dict[str, Any]) -> str:
    fields = hitherto.Settings.model_fields
    return "\n".join(f"{name}={_json(values[name])}\n    {fields[name].description}" for name in names)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
