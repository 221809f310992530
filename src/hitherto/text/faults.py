"""Logs an error that nobody expected."""

import logging
import traceback


def log_fault(error: BaseException) -> None:
    """Its kind and where it happened, without its message, which may quote a chat."""
    place = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("hitherto").error("%s at:\n%s", type(error).__name__, place)
