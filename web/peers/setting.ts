// What the benchmark tells each peer's page, and how it then drives the viewer.

export interface Setting {
  /** Holds `<level>/<face><row>_<column>.<extension>`. Level 0 is the preview, and level n has 2^(n-1) tiles across. */
  folder: string;
  extension: string;
  levels: number;
  /** As declared to the viewer: shrunk by the same factor as the canvas. */
  tilePx: number;
  yawDeg: number;
  pitchDeg: number;
  widthDeg: number;
  heightDeg: number;
}

export const setting = JSON.parse(document.getElementById("setting")!.textContent!) as Setting;
export const container = document.getElementById("panorama")!;
export const tilesAcross = Array.from({ length: setting.levels }, (_, index) => 2 ** index);
export const DEG = Math.PI / 180;

export function driveWith(lookAt: (yawDeg: number, pitchDeg: number) => void): void {
  Object.assign(window, { peer: { lookAt } });
}
