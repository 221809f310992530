"""Commands for lorebooks that people wrote."""

import typer

app = typer.Typer()
