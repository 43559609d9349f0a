"""Counts the openings of reserved episodes. Each look makes them a little less of a fair test."""

import json
from datetime import UTC, datetime
from pathlib import Path

from ..arena.errors import UserError

LEDGER = "reserved.log"


def open_reserved(folder: Path, game: str, purpose: str) -> int:
    """Add an opening to the folder's ledger, before it is played. Returns the game's total."""
    key = json.dumps(game)
    when = datetime.now(UTC).isoformat(timespec="seconds")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / LEDGER).open("a+", encoding="utf-8", errors="replace") as ledger:
            ledger.write(f"{key}\t{when}\t{json.dumps(purpose)}\n")
            ledger.seek(0)
            return sum(line.startswith(f"{key}\t") for line in ledger)
    except OSError as error:
        raise UserError(
            f"Reserved episodes open only if that can be counted in {folder / LEDGER}: "
            f"{error.strerror}."
        ) from None
