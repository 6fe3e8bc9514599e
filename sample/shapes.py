"""Solids, and where rays meet them. Lengths are metres; vectors and colours have shape (3, count)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from headstart.arrays import Floats, Ints, Pixels
from sample.textures import linear, look_up

Paint = Callable[[Floats, Floats], Floats]  # from points and normals to linear colours
MISS = np.float32(1e4)
BLOCK = 128  # rays are traced in squares of this side, which fit the CPU's cache and pass few solids


def vector(values: ArrayLike) -> Floats:
    return np.asarray(values, np.float32).reshape(3, 1)


def dot(a: Floats, b: Floats) -> Floats:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def unit(a: Floats) -> Floats:
    return a / np.sqrt(dot(a, a) + 1e-12)


def crossings(start: Floats, ray: Floats, radius: float) -> tuple[Floats, Floats]:
    """How far along each ray it is `radius` from the origin, going in and coming out; MISS if it never is."""
    speed = dot(ray, ray) + 1e-12
    middle = -dot(start, ray) / speed
    nearest = start + middle * ray
    spare = radius * radius - dot(nearest, nearest)
    half = np.sqrt(np.abs(spare) / speed)
    return np.where(spare > 0, middle - half, MISS), np.where(spare > 0, middle + half, MISS)


class Box:
    """An upright box, and the bounds of every other solid."""

    def __init__(self, centre: ArrayLike, half: ArrayLike, paint: Paint) -> None:
        self.centre, self.half, self.paint = vector(centre), vector(half), paint

    def span(self, start: Floats, ray: Floats) -> tuple[Floats, Floats]:
        inverse = 1 / (ray + 1e-12)
        middle, reach = (self.centre - start) * inverse, self.half * np.abs(inverse)
        return (middle - reach).max(0), (middle + reach).min(0)

    def distance(self, start: Floats, ray: Floats) -> Floats:
        enter, leave = self.span(start, ray)
        return np.where(enter < leave, enter, MISS)

    def normal(self, point: Floats) -> Floats:
        outside = np.abs(point - self.centre) - self.half
        return np.sign(point - self.centre) * (outside == outside.max(0))

    def surface(self, point: Floats, ray: Floats) -> tuple[Floats, Floats]:
        normal = self.normal(point)
        return normal, self.paint(point, normal)


class Arch(Box):
    """A box with a round hole through its thinnest side."""

    def __init__(self, box: Box, hub: ArrayLike, radius: float) -> None:
        super().__init__(box.centre, box.half, box.paint)
        self.hub, self.radius, self.in_face = vector(hub), radius, box.half > box.half.min()

    def distance(self, start: Floats, ray: Floats) -> Floats:
        enter, leave = self.span(start, ray)
        hole_in, hole_out = crossings((start - self.hub) * self.in_face, ray * self.in_face, self.radius)
        enter = np.where((hole_in < enter) & (enter < hole_out), hole_out, enter)
        return np.where(enter < leave, enter, MISS)

    def normal(self, point: Floats) -> Floats:
        inward = (self.hub - point) * self.in_face
        return np.where(dot(inward, inward) < (self.radius + 1e-3) ** 2, inward / self.radius, super().normal(point))


class Ball(Box):
    """The ellipsoid that fills a box."""

    def distance(self, start: Floats, ray: Floats) -> Floats:
        return crossings((start - self.centre) / self.half, ray / self.half, 1.0)[0]

    def normal(self, point: Floats) -> Floats:
        return unit((point - self.centre) / self.half**2)


class Rod(Box):
    """A cylinder with open ends."""

    def __init__(self, a: ArrayLike, b: ArrayLike, radius: float, paint: Paint) -> None:
        reach = (vector(b) - vector(a)) / 2
        super().__init__(vector(a) + reach, np.abs(reach) + radius, paint)
        self.axis, self.half_length, self.radius = unit(reach), np.linalg.norm(reach), radius

    def across(self, offset: Floats) -> Floats:
        return offset - dot(offset, self.axis) * self.axis

    def distance(self, start: Floats, ray: Floats) -> Floats:
        enter = crossings(self.across(start - self.centre), self.across(ray), self.radius)[0]
        along = dot(start - self.centre, self.axis) + enter * dot(ray, self.axis)
        return np.where(np.abs(along) < self.half_length, enter, MISS)

    def normal(self, point: Floats) -> Floats:
        return unit(self.across(point - self.centre))


class Bush(Ball):
    """A ball that shows the same cut-out picture of leaves to every ray, far cheaper than a solid for each leaf."""

    def __init__(self, centre: ArrayLike, half: ArrayLike, leaves: Pixels) -> None:
        self.centre, self.half, self.leaves = vector(centre), vector(half), leaves

    def texels(self, point: Floats, ray: Floats) -> Floats:
        offset, ahead = (point - self.centre) / self.half, unit(ray / self.half)
        right = unit(ahead[::-1] * vector((-1, 0, 1)))
        up = unit(vector((0, 1, 0)) - ahead[1] * ahead)
        return look_up(self.leaves, 0.5 + dot(offset, right) / 2, 0.5 - dot(offset, up) / 2)

    def distance(self, start: Floats, ray: Floats) -> Floats:
        return np.where(self.texels(start, ray)[3] > 200, super().distance(start, ray), MISS)

    def surface(self, point: Floats, ray: Floats) -> tuple[Floats, Floats]:
        return 0.7 * self.normal(point) + vector((-0.2, 0.3, 0.1)), linear(self.texels(point, ray)[:3])


@dataclass
class Scene:
    solids: list[Box]
    water: Box

    def __post_init__(self) -> None:
        self.low = np.hstack([solid.centre - solid.half for solid in self.solids])
        self.high = np.hstack([solid.centre + solid.half for solid in self.solids])

    def trace(self, start: Floats, ray: Floats) -> tuple[Floats, Ints]:
        """The distance to the first solid on each ray, and its index, or MISS and -1."""
        # The bundle lies in a box that grows with distance t. It can touch a solid only if rate * t <= room, six times.
        rate = np.concatenate([ray.min(1), -ray.max(1)])[:, None] + 1e-12
        room = np.vstack([self.high - start.min(1)[:, None], start.max(1)[:, None] - self.low])
        first, last = np.where(rate < 0, room / rate, 0).max(0), np.where(rate > 0, room / rate, MISS).min(0)
        count = max(start.shape[1], ray.shape[1])
        nearest, which = np.full(count, MISS), np.full(count, -1, np.int16)
        reachable = np.flatnonzero(np.maximum(first, 0) <= last)
        for index in reachable[np.argsort(first[reachable])]:
            if first[index] > nearest.max():
                break
            distance = self.solids[index].distance(start, ray)
            closer = (distance > 0) & (distance < nearest)
            nearest[closer], which[closer] = distance[closer], index
        return nearest, which
