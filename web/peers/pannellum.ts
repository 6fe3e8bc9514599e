// Set up as the config.json of Pannellum's generate.py does.

import "pannellum/build/pannellum.css";
import "pannellum/build/pannellum.js";
import { container, driveWith, setting, tilesAcross } from "./setting";

declare const pannellum: {
  viewer(container: Element, config: object): { lookAt(...angles: [number, number, undefined, false]): void };
};

const viewer = pannellum.viewer(container, {
  type: "multires",
  multiRes: {
    basePath: setting.folder,
    path: "/%l/%s%y_%x",
    extension: setting.extension,
    tileResolution: setting.tilePx,
    maxLevel: setting.levels,
    cubeResolution: setting.tilePx * tilesAcross.at(-1)!,
  },
  autoLoad: true,
  showControls: false,
  yaw: setting.yawDeg,
  pitch: setting.pitchDeg,
  hfov: setting.widthDeg,
  // Or it narrows the view to what it thinks the shrunken tiles can fill.
  multiResMinHfov: true,
});
driveWith((yawDeg, pitchDeg) => viewer.lookAt(pitchDeg, yawDeg, undefined, false));
