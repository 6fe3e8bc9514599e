// The server's numbering of tiles: by level, face, row and column.

import { config } from "./config";

export const FACES = 6;
export const levels = config.levels;
export const finestAcross = levels[levels.length - 1].across;
export const pixelsPerDeg = (level: number) => (levels[level].across * levels[level].tile_px) / 90;

export interface Place {
  level: number;
  face: number;
  row: number;
  column: number;
}

export function locate(tile: number): Place {
  let level = 0;
  while (tile >= FACES * levels[level].across ** 2) tile -= FACES * levels[level++].across ** 2;
  const { across } = levels[level];
  const face = Math.floor(tile / across ** 2);
  return { level, face, row: Math.floor(tile / across) % across, column: tile % across };
}

export function centreOf({ level, face, row, column }: Place): number[] {
  const [x, y] = [column, row].map((index) => Math.tan((((index + 0.5) / levels[level].across - 0.5) * Math.PI) / 2));
  const [right, down, outward] = config.face_axes[face];
  return outward.map((part, axis) => (part + x * right[axis] + y * down[axis]) / Math.hypot(1, x, y));
}

/** The index, in the page table, of the cell that a direction passes through. */
export function cellAt(direction: number[]): number {
  const local = config.face_axes.map((axes) => axes.map((a) => a.reduce((sum, p, i) => sum + p * direction[i], 0)));
  const face = local.reduce((best, each, index) => (each[2] > local[best][2] ? index : best), 0);
  const [column, row] = [0, 1].map((axis) => {
    const along = (Math.atan2(local[face][axis], local[face][2]) * 2) / Math.PI + 0.5;
    return Math.max(0, Math.min(finestAcross - 1, Math.floor(along * finestAcross)));
  });
  return (face * finestAcross + row) * finestAcross + column;
}
