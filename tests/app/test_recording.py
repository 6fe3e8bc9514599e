import math

import pytest

from headstart.app.settings import Limits, Rate
from headstart.recordings.export import pose_table
from tests.serving import connected, serve
from tests.uploads import batch, upload


async def test_poses_are_on_disk_by_the_time_they_are_acknowledged(server, tiled, data_dir):
    async with connected(server) as client:
        await client.emit("record", upload(tiled.compass.id, batch(0, [(0.0, 10.0)]), batch(1, [(0.5, 20.0)])))
        assert (await client.next("stored"))["sequences"] == [0, 1]
        assert pose_table(data_dir, None)["yaw_deg"].to_pylist() == pytest.approx([10, 20], abs=1e-4)


async def test_knowing_a_viewings_id_does_not_let_another_visitor_add_to_it(server, tiled, data_dir):
    async with connected(server) as client:
        await client.emit("record", upload(tiled.compass.id))
        await client.next("stored")
        (viewing,) = pose_table(data_dir, None)["viewing"].to_pylist()
        await client.emit("record", upload(tiled.compass.id, batch(1), key=viewing))
        await client.next("stored")
    assert pose_table(data_dir, None)["viewing"].to_pylist().count(viewing) == 1


@pytest.mark.parametrize(
    ("batches", "changes", "reason"),
    [
        ([batch(0, [(0.0, [0, 0, 0, 0])])], {}, "not a unit quaternion"),
        ([batch(0, [(0.0, [math.nan, 0, 0, 1])])], {}, "not a unit quaternion"),
        ([batch(0, [(1.0, 0.0), (0.5, 0.0)])], {}, "runs backward"),
        ([batch(0, [(math.inf, 0.0)])], {}, "out of range"),
        ([batch(0) | {"poses": "AAAA"}], {}, "part of a row"),
        ([batch(0, events=[(0, "sneeze")])], {}, "sneeze"),
        ([], {"device": "x" * 401}, "device"),
        ([], {"device": "\ud800"}, ""),
        ([], {"pack": "0" * 32}, "never had that panorama"),
    ],
)
async def test_a_bad_upload_is_refused_and_stores_nothing(server, tiled, data_dir, batches, changes, reason):
    async with connected(server) as client:
        message = upload(tiled.compass.id, *batches)
        message["viewing"] |= changes
        await client.emit("record", message)
        assert reason in (await client.next("refused"))["reason"]
    assert len(pose_table(data_dir, None)) == 0


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"ask_consent": True}, "until the visitor agrees"),
        ({"limits": Limits(least_free_disk_bytes=2**62)}, "nearly full"),
    ],
)
async def test_nothing_is_stored_without_consent_or_room(tiled, data_dir, settings, reason):
    async with serve(tiled, data_dir, **settings) as server, connected(server) as client:
        await client.emit("record", upload(tiled.compass.id))
        assert reason in (await client.next("refused"))["reason"]
    assert len(pose_table(data_dir, None)) == 0


async def test_a_new_connection_and_a_new_name_do_not_reset_what_a_visitor_may_store(tiled, data_dir):
    async with serve(tiled, data_dir, limits=Limits(stored_bytes_from_one_address=Rate(2000, 1e-9))) as server:
        async with connected(server) as client:
            await client.emit("record", upload(tiled.compass.id))
            await client.next("stored")
        async with connected(server) as client:
            await client.emit("record", upload(tiled.compass.id, key="2" * 32, viewer="b" * 16))
            assert "as much as one may" in (await client.next("refused"))["reason"]
    assert len(pose_table(data_dir, None)) == 1
