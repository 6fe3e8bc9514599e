// Tiles as they travel: a count; each tile's number, slot and size; then their image files, less their headers.

import { bitmapOf, type ImageFile } from "./bitmap";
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

export function imageFileOf({ file, level }: Tile): ImageFile {
  const header = headers[level], bytes = new Uint8Array(header.length + file.length);
  bytes.set(header);
  bytes.set(file, header.length);
  if (header.length) {
    const words = new DataView(bytes.buffer);
    words.setUint32(config.headers[level].length_at, file.length);
    words.setUint32(header.length - 8, file.length + 8);
  }
  return { bytes, type: levels[level].media_type };
}

export async function fetchBaseLayer(): Promise<ImageBitmap[]> {
  const response = await fetch(`/packs/${config.pack}/base`);
  if (!response.ok) throw new Error(await response.text());
  return Promise.all(unbundle(await response.arrayBuffer()).map(imageFileOf).map(bitmapOf));
}
