"""The `tutelage` command."""

import importlib
import io
import logging
import os
import pkgutil
import sys

import typer

from . import commands


class _Notices(logging.Handler):
    """Looks up standard error each time, since a live display replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr)


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Turn a scripted game bot into a small neural agent.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)
    for module in pkgutil.iter_modules(commands.__path__):
        if module.name != "options":
            command = importlib.import_module(f"{commands.__name__}.{module.name}")
            app.command()(getattr(command, module.name))
    return app


def main() -> None:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take every script
        sys.stdout.reconfigure(errors="backslashreplace")
    notices = logging.getLogger("tutelage")
    notices.setLevel(logging.INFO)
    notices.addHandler(_Notices())
    try:
        build_app()()
    except ValueError as error:
        # Imported here because the arena brings Gymnasium, which `--help` does not need.
        from ..arena.errors import UserError

        if not isinstance(error, UserError):
            raise
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
