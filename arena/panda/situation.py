"""What a rung or a drill may set for an episode."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..settings import KEYWORD, Settings
from .rules import Rules
from .sensor import Sensor
from .state import MAX_FENCES, MAX_PANDAS

_FLOOR_PER_FENCE_PX2 = 120_000
_FLOOR_PER_PANDA_PX2 = 6_400

FirstIncident = Literal["anywhere", "ahead", "behind", "near", "far", "beside"]
FirstRush = Literal["none", "incoming", "witnessed"]
_Gap = Annotated[int, Field(ge=1, le=10_000)]

# Words that give away an attempt to set a rule or the sensor.
_FIXED = {
    "the sensor": {*Sensor._fields, "sensor", "cone", "fov", "periphery", "range", "sight"},
    "the rules and prices": {
        *Rules._fields,
        *("rules", "rule", "prices", "price", "cost", "reward", "pay", "escrow", "speed"),
    },
}


class Situation(Settings):
    """The defaults are the full game."""

    width: int = Field(1920, ge=400, le=20_000)
    height: int = Field(1080, ge=400, le=20_000)
    pandas: int = Field(10, ge=1, le=MAX_PANDAS)
    fences: int = Field(3, ge=0, le=MAX_FENCES)
    incident_every: tuple[_Gap, _Gap] = (150, 250)
    sleeper_share: float = Field(0.7, ge=0, le=1)  # spinners and loopers split the rest
    first_incident: Annotated[FirstIncident, KEYWORD] = "anywhere"
    first_rush: Annotated[FirstRush, KEYWORD] = "none"

    @classmethod
    def explain_unknown(cls, key: str) -> str:
        for what, words in _FIXED.items():
            if words & {key, *key.split("_")}:
                return (
                    f"'{key}' would change {what}, and the student would learn a different game. "
                    f"A situation may set only: {', '.join(cls.model_fields)}."
                )
        return super().explain_unknown(key)

    @model_validator(mode="after")
    def _is_playable(self) -> Self:
        if self.incident_every[0] > self.incident_every[1]:
            raise ValueError("incident_every is [shortest, longest]. Swap the two.")
        needed = self.fences * _FLOOR_PER_FENCE_PX2 + self.pandas * _FLOOR_PER_PANDA_PX2
        if needed > self.width * self.height:
            raise ValueError(
                f"{self.pandas} pandas and {self.fences} fences leave no free floor in "
                f"{self.width}×{self.height}. Use fewer, or a bigger field."
            )
        if self.first_rush != "none" and self.pandas < 3:
            raise ValueError("first_rush needs at least 3 pandas.")
        return self


FULL_GAME = Situation()

DRILLS: dict[str, dict[str, object]] = {
    "beside": {"first_incident": "beside", "sleeper_share": 1.0},
    "approach": {"first_incident": "ahead"},
    "rush": {"first_rush": "incoming"},
    "collision": {"first_rush": "witnessed"},
}
