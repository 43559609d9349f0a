"""The same game with north and south swapped, and so his left and right."""

from ..mirror import Mirror, image_of, ring, side_by_side, unchanged
from .sensor import OBSERVATION

MIRROR = Mirror(
    observation=image_of(
        OBSERVATION,
        negated=(
            "cone_side",
            "nearest_bearing",
            "nearest_south",
            "edge_crossing",
            "centre_right",
            "heading_south",
            "strode_right",
        ),
        rings=("edge_near", "edge_closing", "edge_crossing", "edge_looming", "obstacle_near"),
        fans=("cone_near", "cone_side"),
        swapped=[("to_north", "to_south")],
    ),
    options=side_by_side(unchanged(1), ring(8), ring(8)),  # hold, strides and rolls
)
