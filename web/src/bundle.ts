// Tiles as they travel: a count; each tile's number, slot and size; then their image files, less their headers.

import { config } from "./config";
import { centreOf, levels, locate, type Place } from "./pyramid";

export interface Tile extends Place {
  number: number;
  slot: number;
  centre: number[];
  file: Uint8Array<ArrayBuffer>;
}

export function unbundle(bytes: ArrayBuffer): Tile[] {
  const words = new DataView(bytes);
  const word = (index: number) => words.getUint32(4 * index, true);
  let offset = 4 + 12 * word(0);
  return Array.from({ length: word(0) }, (_, index) => {
    const number = word(1 + 3 * index), place = locate(number);
    const file = new Uint8Array(bytes, offset, word(3 + 3 * index));
    offset += file.length;
    return { ...place, number, slot: word(2 + 3 * index), centre: centreOf(place), file };
  });
}

const headers = config.headers.map(({ template }) => Uint8Array.from(atob(template), (byte) => byte.charCodeAt(0)));

/** The browser does this off the main thread. */
export function decode({ file, level }: Tile): Promise<ImageBitmap> {
  const header = new DataView(headers[level].buffer);
  if (header.byteLength) {
    header.setUint32(config.headers[level].length_at, file.length);
    header.setUint32(header.byteLength - 8, file.length + 8);
  }
  const blob = new Blob([header, file], { type: levels[level].media_type });
  return createImageBitmap(blob, { colorSpaceConversion: "none", premultiplyAlpha: "none" });
}

export async function fetchBaseLayer(): Promise<ImageBitmap[]> {
  const response = await fetch(`/packs/${config.pack}/base`);
  if (!response.ok) throw new Error(await response.text());
  return Promise.all(unbundle(await response.arrayBuffer()).map(decode));
}
