"""The scene: an arcaded terrace above a lake. The viewer stands at the origin, on the compass rose."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from headstart.arrays import Floats, Pixels
from sample import textures
from sample.paints import framed, paper, plain, tiled, voussoirs
from sample.shapes import Arch, Ball, Box, Bush, Paint, Rod, Scene, vector
from sample.textures import BLUE, CREAM, GOLD, NAVY, TEAL

BAY_M = 2.5
STONE, PLASTER, POTTERY, IRON = plain("#eee2cb"), plain("#e6bc98"), plain("#c4734c"), plain("#45362c")
WALL_TILES = textures.tile(CREAM, NAVY, CREAM, TEAL, CREAM, GOLD)
FRIEZE_TILES = textures.tile(TEAL, CREAM, NAVY, BLUE, CREAM, GOLD)


class Side:
    """One side of the terrace. Places are (right, up, out) for a viewer who faces it, with out 0 at its columns."""

    def __init__(self, yaw_deg: int, distance_m: float) -> None:
        sin, cos = np.rint([np.sin(np.radians(yaw_deg)), np.cos(np.radians(yaw_deg))])
        self.axes, self.distance_m = np.array([[cos, 0, sin], [0, 1, 0], [sin, 0, -cos]]), distance_m
        self.along = 0 if cos else 2

    def at(self, right: float, up: float, out: float = 0) -> Floats:
        return vector(self.axes @ (right, up, out + self.distance_m))

    def box(self, right: float, width: float, low: float, high: float, out: float, depth: float, paint: Paint) -> Box:
        half = np.abs(self.axes @ (width, high - low, depth)) / 2
        return Box(self.at(right, (low + high) / 2, out), half, paint)

    def arcade(self, first: int, last: int) -> Iterator[Box]:
        for right in BAY_M * np.arange(first, last + 1):
            hub = self.at(right, 2.45)
            paint = voussoirs(hub, 1.02, tiled(FRIEZE_TILES, 0.3125), self.along)
            yield Arch(self.box(right, BAY_M, 2.25, 3.9, 0, 0.44, paint), hub, 1.02)
        for right in BAY_M * np.arange(first - 0.5, last + 1):
            yield Rod(self.at(right, 0), self.at(right, 2.1), 0.125, STONE)
            yield from (Ball(self.at(right, up), (0.19, half, 0.19), STONE) for up, half in [(0.25, 0.07), (2.1, 0.2)])
            yield from (self.box(right, 0.5, low, high, 0, 0.5, STONE) for low, high in [(0, 0.22), (2.1, 2.26)])
        middle, length = BAY_M * (first + last) / 2, BAY_M * (last - first + 1)
        yield self.box(middle, length + 0.1, 3.9, 4.3, 0, 0.5, STONE)
        yield self.box(middle, length + 0.3, 4.3, 4.38, 0, 0.74, POTTERY)
        yield from (self.box(x, 0.12, 4.18, 4.3, 0, 0.66, STONE) for x in middle + np.arange(-length, length, 0.83) / 2)

    def gallery(self, middle: float, length: float) -> Iterator[Box]:
        """A roofed walk behind an arcade, with a tiled wall, doors and lamps."""
        yield self.box(middle, length, 0, 4.25, 2.4, 0.4, PLASTER)
        yield self.box(middle, length, 0, 1.5, 2.2, 0.06, tiled(WALL_TILES, 0.375))
        yield self.box(middle, length, 1.5, 1.57, 2.2, 0.1, plain(NAVY))
        yield self.box(middle, length, 3.95, 4.25, 1.3, 2.4, PLASTER)
        for right in -BAY_M, BAY_M:
            for width, out, paint in (1.5, 2.16, STONE), (1.2, 2.12, tiled(textures.tile("#1d5c68", TEAL, NAVY), 0.2)):
                yield self.box(right, width, 0, 2.1, out, 0.04, paint)
                yield Ball(self.at(right, 2.1, out + 0.01), np.abs(self.axes @ (width, width, 0.02)) / 2, paint)
        for right in BAY_M * np.array([-2, -1, 1, 2]):
            yield Rod(self.at(right, 2.9), self.at(right, 3.5), 0.008, IRON)
            yield Ball(self.at(right, 2.78), (0.13, 0.17, 0.13), paper("#ffd98a"))

    def balustrade(self, first: float, last: float, out: float) -> Iterator[Box]:
        for low, high in (0, 0.12), (0.78, 0.88):
            yield self.box((first + last) / 2, last - first, low, high, out, 0.26, STONE)
        for right in np.arange(first + 0.15, last, 0.3):
            yield Rod(self.at(right, 0, out), self.at(right, 0.8, out), 0.035, STONE)
            yield Ball(self.at(right, 0.33, out), (0.075, 0.18, 0.075), STONE)


def signs(ahead: Side, right: Side, behind: Side, left: Side) -> Iterator[Box]:
    lines = [("Headstart", 270.0, 190.0), ("sharp wherever you look next", 62.0, 372.0)]
    yield framed(ahead.box(0, 5.4, 3.98, 5.53, -0.36, 0.1, STONE), textures.sign(1620, 465, CREAM, NAVY, lines))
    yield ahead.box(0, 5.8, 3.9, 5.7, 0, 0.7, STONE)
    yield ahead.box(0, 6.1, 5.7, 5.8, 0, 0.94, POTTERY)
    for side, text in (right, "Right  90°"), (behind, "Behind  180°"), (left, "Left  -90°"):
        picture = textures.sign(1040, 260, CREAM, NAVY, [(text, 140, 126)])
        yield framed(side.box(0, 2.6, 3.8, 4.45, -0.36, 0.08, STONE), picture)
    lines = [("The two edges", 84, 130), ("of the picture", 84, 235), ("meet here", 84, 340)]
    yield framed(behind.box(0, 1.9, 1.85, 3.1, 2.18, 0.04, STONE), textures.sign(730, 480, NAVY, CREAM, lines))
    yield right.box(0, 1.44, 0, 2.5, -0.5, 0.16, STONE)
    yield framed(right.box(0, 1.28, 0.5, 2.42, -0.58, 0.02, STONE), textures.eye_chart())


def potted(x: float, z: float, radius: float) -> Iterator[Box]:
    yield Ball((x, 0.9 * radius, z), (radius, 1.1 * radius, radius), POTTERY)
    yield Ball((x, 1.7 * radius, z), (0.95 * radius, 0.16 * radius, 0.95 * radius), POTTERY)


def plants(ahead: Side, right: Side, behind: Side, left: Side) -> Iterator[Box]:
    random = np.random.default_rng(4)
    orange = textures.leaves(1, 30, (112, 152, 58), (255, 160, 30), 0.03)
    pink = textures.leaves(2, 30, (112, 156, 62), (255, 92, 178), 0.55)
    violet = textures.leaves(3, 28, (130, 168, 90), (188, 150, 255), 0.4)
    dark = textures.leaves(4, 11, (84, 120, 62), (140, 160, 78), 0.05)

    def clumps(centre: Floats, spread: float, radius: float, count: int, leaves: Pixels) -> Iterator[Box]:
        for _ in range(count):
            offset = vector(random.uniform(-spread, spread, 3))
            yield Bush(centre + offset, [radius * random.uniform(0.8, 1.2)] * 3, leaves)

    for x, z in (-4.9, -5.4), (4.7, -5.4), (-4.2, 4.2), (4.2, 4.2):
        yield from potted(x, z, 0.4)
        yield Rod((x, 0.6, z), (x + 0.04, 2.1, z), 0.04, plain("#7a6048"))
        yield from clumps(vector((x, 2.25, z)), 0.42, 0.45, 22, orange)
    for index, (x, z) in enumerate((x, z) for z in (-3.1, -5.2, -7.3) for x in (-2.15, 2.15)):
        yield from potted(x, z, 0.2)
        yield from clumps(vector((x, 0.54, z)), 0.13, 0.2, 8, pink if index // 2 == 1 else violet)
    vines = [(ahead, -6.2, -3.3, pink), (ahead, 6.2, 3.9, pink), (left, 3.8, 1.9, pink), (left, -3.8, -2, pink)]
    for side, start, end, leaves in [*vines, (right, 3.75, 2, violet), (behind, -3.75, -2, pink)]:
        for along in np.linspace(start, end, 11):
            yield from clumps(side.at(along, 4.2, -0.36), 0.3, 0.27, 4, leaves)
        for up in np.linspace(1.9, 4, 10):
            yield from clumps(side.at(start, up, -0.36), 0.07 * up, 0.12 + 0.035 * up, 3, leaves)
    cypresses = [(-9, -11.5, 8), (-10.6, -9.6, 6), (-9, 8, 8), (6, -14, 9), (-7.6, -14, 7), (2, 11, 9), (4, 11, 8)]
    for x, z, height in cypresses:
        for share in np.linspace(-0.23, 0.92, 11):
            girth = 0.95 * (1 - share**2) + 0.08
            yield Bush((x + random.normal(0, 0.07), height * share, z), (girth, 1.3, girth), dark)


def lanterns() -> Iterator[Box]:
    """Two strings that cross above the viewer."""
    papers = [paper(name) for name in ("#ffe9c0", "#f58a5c", "#ffc65a", "#7cc9c4")]
    for z in -3.75, 3.75:
        knots = [vector((6.1 * share, 3.85 + 0.5 * share**2, z * share)) for share in np.linspace(-1, 1, 16)]
        yield from (Rod(a, b, 0.005, IRON) for a, b in pairwise(knots))
        for index, knot in enumerate(knots[1:-1]):
            yield Rod(knot, knot - vector((0, 0.1, 0)), 0.012, IRON)
            yield Ball(knot - vector((0, 0.19, 0)), (0.115, 0.105, 0.115), papers[index % 4])


def tower(x: float, z: float) -> Iterator[Box]:
    yield Box((x, 3.6, z), (1.5, 3.6, 1.5), PLASTER)
    yield Box((x, 6.6, z), (1.52, 0.3, 1.52), tiled(WALL_TILES, 0.6))
    yield from (Box((x, up, z), (1.68, 0.08, 1.68), STONE) for up in (7.2, 9.6))
    for dx, dz in (0, 1.35), (0, -1.35), (1.35, 0), (-1.35, 0):
        hub, half = vector((x + dx, 8.0, z + dz)), (0.15 if dx else 1.5, 0.95, 0.15 if dz else 1.5)
        yield Box((x + 0.92 * (dx + dz), 7.45, z + 0.92 * (dz - dx)), (0.28, 0.21, 0.28), STONE)
        yield Arch(Box((x + dx, 8.6, z + dz), half, voussoirs(hub, 0.95, PLASTER, 2 if dx else 0)), hub, 0.95)
    yield Ball((x, 10.6, z), (1.45, 1.3, 1.45), plain(TEAL))
    yield Ball((x, 12.1, z), (0.1, 0.45, 0.1), plain(GOLD))


def build() -> Scene:
    sides = ahead, right, behind, left = Side(0, 8.75), Side(90, 6.25), Side(180, 6.25), Side(-90, 6.25)
    water = Box((0, 0, -5.25), (1.4, 0.06, 2.55), tiled(textures.tile("#17707e", "#2c97a0", "#17607e", "#58b5b2"), 0.4))
    solids = [water, Box((1.1, -0.5, -0.7), (7.9, 0.5, 9.7), tiled(textures.paving(), 7.5))]
    solids += [framed(Box((0, 0, 0), (1.875, 0.002, 1.875), STONE), textures.compass_rose())]
    solids += [Box((x, 0, -5.25), (0.14, 0.12, 2.55), STONE) for x in (-1.54, 1.54)]
    solids += [Box((0, 0, z), (1.68, 0.12, 0.14), STONE) for z in (-2.56, -7.94)]
    solids += [Box((0, 0, -2.42), (1.66, 0.1, 0.004), tiled(FRIEZE_TILES, 0.1))]
    solids += [*ahead.arcade(-2, 2), *right.arcade(-3, 2), *behind.arcade(-2, 2), *left.arcade(-1, 1)]
    solids += [*right.gallery(0, 17.5), *behind.gallery(-1.25, 15), *tower(8.3, -10.4)]
    solids += [*ahead.balustrade(-6.7, 6.8, 1.45), *left.balustrade(-8.5, 10.2, 0.42)]
    return Scene([*solids, *signs(*sides), *plants(*sides), *lanterns()], water)
