"""One episode's receipt as text."""

from itertools import accumulate

from ...training.receipts import Receipts


def moves_text(receipts: Receipts, number: int) -> str:
    receipt = receipts.episodes[number - 1]
    # A name comes from a file, and must not steer the terminal.
    names: dict[float, str] = {
        index: repr(name)[1:-1] for index, name in enumerate(receipts.action_names)
    }
    lines = [f"{'move':>6} {'state':>6}  {'command':24}{'reward':>10}{'total':>10}"]
    for move, total in enumerate(accumulate(receipt.rewards)):
        command = receipt.commands[move]
        name = names.get(command[0]) if list(map(type, command)) == [int] else None
        state = receipt.states[move] if receipt.states else "–"
        said = name or " ".join(f"{part:.3g}" for part in command)
        lines.append(
            f"{move + 1:6} {state:>6}  {said:24}{receipt.rewards[move]:10.4g}{total:10.5g}"
        )
    return "\n".join([*lines, f"Ending: {receipt.ending}."])
