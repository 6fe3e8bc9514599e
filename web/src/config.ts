// What the server wrote into the page, and what the address overrides.

export interface Level {
  across: number;
  tile_px: number;
  media_type: string;
}

/** What steers the tiles. Recordings name it. */
export interface Serving {
  forecaster: string;
  policy: string;
}

interface Config {
  pack: string;
  decoding_script: string;
  levels: Level[];
  /** For each level, the start of its image files, in base 64, and where in that their length goes. */
  headers: { template: string; length_at: number }[];
  gutter_px: number;
  /** Each face's right, down and outward axes. */
  face_axes: number[][][];
  /** How many tiles the texture budget holds. */
  slots: number;
  ask_consent: boolean;
  save_data: boolean;
  serving: Serving;
}

export function element<Kind extends HTMLElement = HTMLElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

export const config = JSON.parse(element("config").textContent) as Config;

export const clamp = (value: number, least: number, most: number) => Math.min(most, Math.max(least, value));

export function numberInAddress(name: string, least: number, most: number): number | undefined {
  const value = parseFloat(new URLSearchParams(location.search).get(name) ?? "");
  return Number.isFinite(value) ? clamp(value, least, most) : undefined;
}
