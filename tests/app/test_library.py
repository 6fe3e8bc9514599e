import html
import re

import aiohttp

import headstart
from headstart.app.server import running
from headstart.app.settings import Settings
from tests.scenes import save_compass
from tests.serving import until


def start(pictures, data_dir):
    return running(pictures, headstart.load_forecaster(), Settings(data_dir))


async def test_a_half_copied_file_is_named_and_the_others_are_served_and_kept(tmp_path, data_dir, caplog):
    good = save_compass(tmp_path / "good.jpg", 512)
    (half := tmp_path / "half.jpg").write_bytes(good.read_bytes()[: good.stat().st_size // 2])
    async with start([half, good], data_dir) as server, aiohttp.ClientSession(server.urls[0]) as http:
        await server.tiling
        gallery = await (await http.get("/")).text()
        assert "half.jpg" in gallery
        assert str(tmp_path) not in gallery
        assert str(half) in caplog.text
        assert [(await http.get(f"/view/{name}")).status for name in ("good", "half", "other")] == [200, 404, 404]
        half.write_bytes(good.read_bytes())
        assert (await http.get("/view/half")).status == 200
        await until(lambda: server.library.panoramas["half"].pack)
    async with start([good], data_dir) as server:
        assert server.library.panoramas["good"].pack


async def test_every_link_in_the_gallery_opens_its_own_picture_whatever_the_names(tmp_path, data_dir):
    names = ["a/hall.jpg", "b/hall.jpg", "b/hall.png", "<b>50% #1? é 東京.jpg", "bad\udcff.jpg", "{x}.jpg", "a%2Fb.jpg"]
    pictures = [tmp_path / name for name in names]
    for index, picture in enumerate(pictures):
        picture.parent.mkdir(exist_ok=True)
        save_compass(picture, 64 + 2 * index)
    async with start(pictures, data_dir) as server, aiohttp.ClientSession(server.urls[0]) as http:
        await server.tiling
        gallery = await (await http.get("/")).text()
        assert "<b>" not in gallery
        cards = re.findall(r'href="(/view/[^"]+)">\s*<img[^>]+/packs/(\w+)/', gallery)
        assert len({pack for _, pack in cards}) == len(names)
        for link, pack in cards:
            assert pack in await (await http.get(html.unescape(link))).text()
