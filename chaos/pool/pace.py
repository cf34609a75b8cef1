"""The value of `clock`: a rate, "jump", or ["jump", RATE] to fall back on a rate where time can't jump."""

from typing import Any

JUMP = "jump"
MAX_CLOCK = 1000


class Jump(int):
    """As a number, it is the rate to fall back on."""

    required = False

    @classmethod
    def only(cls) -> "Jump":
        pace = cls(1)
        pace.required = True
        return pace


def from_file(value: Any, as_number: Any) -> int:
    """`as_number` checks a rate."""
    if isinstance(value, Jump):
        return value
    if value == JUMP:
        return Jump.only()
    if isinstance(value, list) and len(value) == 2 and value[0] == JUMP:
        return Jump(as_number(value[1]))
    if isinstance(value, str | list):
        raise ValueError(
            f'Input should be a valid integer, "{JUMP}", or ["{JUMP}", 10] to fall back on a rate'
        )
    return int(as_number(value))


def for_file(pace: int) -> Any:
    if not isinstance(pace, Jump):
        return pace
    return JUMP if pace.required else [JUMP, int(pace)]


def from_option(text: str | int) -> int:
    if text == JUMP:
        return Jump.only()
    if isinstance(text, int):
        return text
    if not (text.isascii() and text.isdigit() and len(text) < 9 and 1 <= int(text) <= MAX_CLOCK):
        raise ValueError(f"'{text}' is neither '{JUMP}' nor a whole number in the range 1<=x<={MAX_CLOCK}.")
    return int(text)


def is_real(pace: int) -> bool:
    return pace == 1 and not isinstance(pace, Jump)


def is_required(pace: int) -> bool:
    return isinstance(pace, Jump) and pace.required


def fallen_back(pace: int) -> int:
    """The rate, unless only a clock that jumps will do."""
    return pace if is_required(pace) else int(pace)


def shared(one: int, other: int) -> int:
    """What suits the nodes of two pool files."""
    if isinstance(one, Jump) and isinstance(other, Jump):
        return min(one, other, key=lambda pace: (not is_required(pace), pace))
    return int(min(one, other))


def described(pace: int) -> str:
    """Follows a verb or a noun."""
    if not isinstance(pace, Jump):
        return f"at {pace}x"
    return "on a clock that jumps" if pace.required else f"on a clock that jumps, or else at {int(pace)}x"
