"""Commands for recall."""

import typer

app = typer.Typer()
