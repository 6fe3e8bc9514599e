// Set up as the guide to its cubemap tiles adapter does: a small base panorama under levels of tiles.

import { Viewer } from "@photo-sphere-viewer/core";
import "@photo-sphere-viewer/core/index.css";
import { CubemapTilesAdapter } from "@photo-sphere-viewer/cubemap-tiles-adapter";
import { container, DEG, driveWith, setting, tilesAcross } from "./setting";

const LETTERS = { front: "f", right: "r", back: "b", left: "l", top: "u", bottom: "d" };
type Face = keyof typeof LETTERS;

const url = (face: Face, column: number, row: number, level: number) =>
  `${setting.folder}/${level}/${LETTERS[face]}${row}_${column}.${setting.extension}`;
const paths = Object.fromEntries((Object.keys(LETTERS) as Face[]).map((face) => [face, url(face, 0, 0, 0)]));

const viewer = new Viewer({
  container,
  // Blurring the base only loses detail, and with no GPU it holds up the first tiles.
  adapter: CubemapTilesAdapter.withConfig({ baseBlur: false }),
  panorama: {
    baseUrl: { type: "separate", paths, flipTopBottom: true },
    flipTopBottom: true,
    levels: tilesAcross.map((nbTiles) => ({ nbTiles, faceSize: nbTiles * setting.tilePx })),
    tileUrl: (face: Face, column: number, row: number, level: number) => url(face, column, row, level + 1),
  },
  navbar: false,
  defaultYaw: setting.yawDeg * DEG,
  defaultPitch: setting.pitchDeg * DEG,
  defaultZoomLvl: 0,
  maxFov: setting.heightDeg,
});
// With no GPU, its 1,536 draw calls a frame would starve its loading even when they draw nothing.
if ("withoutDrawing" in window) Object.assign(Reflect.get(viewer.renderer, "renderer"), { render: () => {} });
driveWith((yawDeg, pitchDeg) => viewer.rotate({ yaw: yawDeg * DEG, pitch: pitchDeg * DEG }));
