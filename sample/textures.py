"""The flat pictures in the scene, and how they are read."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from headstart.arrays import Floats, Pixels

NAVY, BLUE, TEAL, GOLD, CLAY, CREAM = "#17386b", "#2f6cab", "#2a9399", "#e3ac4a", "#bd6444", "#f3e9d4"


def look_up(picture: Floats | Pixels, u: Floats, v: Floats) -> Floats:
    """Channels by points. The picture spans 0 to 1 from its top left, and repeats."""
    x, y = (((part - np.floor(part)) * size - 0.5)[None] for part, size in [(u, picture.shape[1]), (v, len(picture))])
    texels = cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return np.ascontiguousarray(texels.reshape(len(u), -1).T, np.float32)


def linear(colour: Floats) -> Floats:
    return (colour / 255) ** 2.2


def noise(seed: int, falloff: float) -> Floats:
    """A square of repeating noise with unit spread; smoother as `falloff` grows."""
    frequency = np.hypot(np.fft.fftfreq(1024)[:, None], np.fft.rfftfreq(1024)) * 1024
    spectrum = np.fft.rfft2(np.random.default_rng(seed).normal(size=(1024, 1024))) * (frequency > 1)
    field = np.fft.irfft2(spectrum / (frequency + 3) ** falloff)
    return (field / field.std()).astype(np.float32)


def canvas(width: int, height: int, colour: str) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    image = Image.new("RGB", (width, height), colour)
    return image, ImageDraw.Draw(image)


def write(draw: ImageDraw.ImageDraw, x: float, y: float, text: str, size: float, colour: str) -> None:
    draw.text((x, y), text, colour, ImageFont.load_default(size), anchor="mm", stroke_width=int(size / 60))


def polar(x: float, y: float, radius: float, turns: float) -> tuple[float, float]:
    """The point `turns` of a circle clockwise from straight above (x, y)."""
    return x + radius * np.sin(2 * np.pi * turns), y - radius * np.cos(2 * np.pi * turns)


def star(draw: ImageDraw.ImageDraw, x: float, y: float, radius: float, colour: str) -> None:
    draw.polygon([polar(x, y, radius * (0.765 if step % 2 else 1), step / 16) for step in range(16)], colour)


def tile(ground: str, *rings: str) -> Pixels:
    """One repeat of a star-and-cross pattern."""
    image, draw = canvas(512, 512, ground)
    for step, colour in enumerate(rings):
        star(draw, 256, 256, 256 * (1 - step / len(rings)) ** 0.7, colour)
        for x, y in np.ndindex(2, 2):
            star(draw, 512 * x, 512 * y, 84 * (1 - step / len(rings)), rings[-1 - step])
    return np.asarray(image.reduce(4))


def paving() -> Pixels:
    """Twelve by twelve flagstones, no two alike, with a small tile at every corner."""
    image, draw = canvas(2400, 2400, "#a8957c")
    random = np.random.default_rng(1)
    for column, row in np.ndindex(12, 12):
        stone = np.array((226, 208, 180) if (column + row) % 2 else (208, 168, 134)) * random.uniform(0.95, 1.04)
        draw.rectangle((200 * column + 1, 200 * row + 1, 200 * column + 198, 200 * row + 198), tuple(map(int, stone)))
    for column, row in np.ndindex(13, 13):
        for radius, colour in (30, CREAM), (26, TEAL if (column + row) % 2 else NAVY), (9, CREAM):
            star(draw, 200 * column, 200 * row, radius, colour)
    return np.asarray(image)


def compass_rose() -> Pixels:
    """A mosaic with yaw 0 at the top, and lettering and straight lines through its middle."""
    mid = 1500
    image, draw = canvas(2 * mid, 2 * mid, TEAL)
    for radius, colour in (1490, CREAM), (1470, NAVY), (1270, GOLD), (1250, CREAM), (1010, CLAY), (985, "#cfe0d8"):
        draw.circle((mid, mid), radius, colour)
    for step in range(48):
        star(draw, *polar(mid, mid, 1370, step / 48), 72, CREAM if step % 2 else GOLD)
        star(draw, *polar(mid, mid, 1370, step / 48), 36, TEAL if step % 2 else CLAY)
    for count, reach, colours in (16, 760, (TEAL, CREAM)), (8, 880, (CLAY, GOLD)), (4, 985, (NAVY, BLUE)):
        for step, side in np.ndindex(count, 2):
            shoulder = polar(mid, mid, 430, step / count + (side - 0.5) / 8)
            draw.polygon([(mid, mid), polar(mid, mid, reach, step / count), shoulder], colours[side])
    # Each stone takes the colour at its middle and a shade of its own; they are laid in rings.
    y, x = np.mgrid[-mid:mid, -mid:mid].astype(np.float32)
    ring = np.hypot(x, y) / 21
    along = (np.arctan2(y, x) / (2 * np.pi) + 0.5) * np.rint(2 * np.pi * (np.floor(ring) + 0.5))
    shade = np.random.default_rng(2).uniform(0.92, 1, (128, 700))[ring.astype(int), along.astype(int)]
    shade[(ring % 1 < 0.09) | (along % 1 < 0.09)] = 0.8
    shade[(ring > 48) & (ring < 59.6)] = 1
    image.paste(Image.fromarray((np.asarray(image) * shade[..., None].astype(np.float32)).astype(np.uint8)))
    for yaw_deg in range(-179, 181):
        ends = [polar(mid, mid, radius, yaw_deg / 360) for radius in (1250, 1215 if yaw_deg % 5 else 1180)]
        draw.line(ends, NAVY, 4)
        if yaw_deg % 15 == 0:
            label = Image.new("L", (280, 280))
            write(ImageDraw.Draw(label), 140, 140, f"{yaw_deg}°", 84, "white")
            left, top = polar(mid - 140, mid - 140, 1100, yaw_deg / 360)
            image.paste(NAVY, (round(left), round(top)), label.rotate(-yaw_deg, Image.Resampling.BICUBIC))
    draw.circle((mid, mid), 330, CREAM, GOLD, 22)
    draw.line([(mid - 308, mid), (mid + 308, mid), (mid, mid), (mid, mid - 308), (mid, mid + 308)], GOLD, 5)
    write(draw, mid, mid, "You are here", 92, NAVY)
    return cv2.GaussianBlur(np.asarray(image), (3, 3), 0.7).astype(np.uint8)


def sign(width: int, height: int, ink: str, ground: str, lines: list[tuple[str, float, float]]) -> Pixels:
    """A framed panel. Each line is its text, its size, and the depth of its middle."""
    image, draw = canvas(width, height, ground)
    for inset, colour, thickness in (0, GOLD, 10), (24, ink, 5):
        draw.rectangle((inset, inset, width - 1 - inset, height - 1 - inset), outline=colour, width=thickness)
    for text, size, y in lines:
        write(draw, width / 2, y, text, size, ink)
    return np.asarray(image)


def eye_chart() -> Pixels:
    rows = ["LOOK", "CLOSER", "AND EACH", "LINE OF THIS", "CHART SHARPENS", "as the tiles for it arrive,"]
    rows += ["often before you have turned", "your head to read it. The letters shrink"]
    rows += ["until each stroke is as thin as a single pixel,", "and this is the last line that the picture can hold."]
    sizes = 165 * 0.77 ** np.arange(len(rows))
    depths = 60 + np.cumsum(0.9 * sizes + 22) - sizes / 2
    return sign(640, 960, NAVY, CREAM, list(zip(rows, sizes, depths, strict=True)))


def leaves(seed: int, size: float, green: tuple[int, int, int], bloom: tuple[int, int, int], blooms: float) -> Pixels:
    """A round clump with a ragged edge, darker within. `blooms` is the share of it that is flowers or fruit."""
    image = Image.new("RGBA", (768, 768), (*(part // 2 for part in green), 0))
    draw, random = ImageDraw.Draw(image), np.random.default_rng(seed)
    for depth in np.linspace(0, 1, int(7e5 / size**2)):
        x, y = polar(384, 384, (384 - size) * random.beta(2.3, 2.1), random.random())
        light, turn = (0.4 + 0.7 * depth) * random.uniform(0.75, 1.25), random.random()
        if random.random() < 2 * blooms * depth:
            for step in range(4):
                colour = tuple(int(part * (0.5 + 0.2 * light + 0.07 * step)) for part in bloom)
                draw.circle((x - step * size / 22, y - step * size / 18), size * (0.62 - 0.11 * step), colour)
            continue
        for side, shade in (1, light), (-1, 0.82 * light):
            outline = [(1, 0), (0.55, 0.12), (0.42, 0.25), (0.58, 0.39), (1, 0.5)]
            corners = [polar(x, y, size * radius, turn + side * turns) for radius, turns in outline]
            draw.polygon(corners, tuple(int(part * shade) for part in green))
    return np.asarray(image)
