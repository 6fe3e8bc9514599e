"""A viewer's display, and the levels of a pyramid that it can make use of."""

import math
from typing import NamedTuple

from headstart.panoramas.pyramid import Pyramid
from headstart.sphere.viewport import Viewport

# A level this close to the display's density looks as sharp, and the next one costs four times as much.
ENOUGH_DENSITY = 0.9
# A stopgap's artefacts show unless several of its pixels fall on each of the display's.
ENOUGH_STOPGAP_DENSITY = 3.0


class Display(NamedTuple):
    viewport: Viewport
    pixels_per_deg: float
    """At the centre of the view."""


class Needs(NamedTuple):
    whole_level: int
    """The level to fill the whole sphere with."""
    finer_from_deg: tuple[float, ...]
    """For each finer level in turn, the angle from the view's centre at which the display starts to need it."""

    @property
    def top_level(self) -> int:
        return self.whole_level + len(self.finer_from_deg)


def needs(display: Display, pyramid: Pyramid) -> Needs:
    enough = [
        level.pixels_per_deg / (ENOUGH_STOPGAP_DENSITY if pyramid.is_stopgap(index) else ENOUGH_DENSITY)
        for index, level in enumerate(pyramid.levels)
    ]
    centre = min(sum(density < display.pixels_per_deg for density in enough), len(enough) - 1)
    if centre >= pyramid.headset_level:
        return Needs(pyramid.headset_level, (0.0,) * (centre - pyramid.headset_level))
    # A flat projection spreads each degree over more pixels towards its edges: sec² along the radius, sec across it.
    edge_deg = math.degrees(math.acos((display.pixels_per_deg / enough[centre]) ** (1 / 1.5)))
    return Needs(centre, (edge_deg,) if edge_deg < display.viewport.corner_deg else ())
