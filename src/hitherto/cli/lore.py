"""Commands for the automatic lorebook."""

import typer

app = typer.Typer()
