// Everything on the GPU: the base layer, the array of tile slots, the page table, and one draw call for each eye.
// A lost context takes all of that with it, so a restored one gets a new Renderer.

import type { Tile } from "./bundle";
import { config } from "./config";
import type { Plane } from "./frustum";
import type { PageTable } from "./pageTable";
import { FACES, finestAcross, levels } from "./pyramid";
import { type Quaternion, toMatrix } from "./rotation";
import fragmentSource from "./sphere.frag.glsl";
import vertexSource from "./sphere.vert.glsl";

const UNITS = { base: 0, tiles: 1, table: 2, panel: 3 };
const BASE_PX = levels[0].tile_px + 2 * config.gutter_px;
const SLOT_PX = Math.max(...levels.map((level) => level.tile_px)) + 2 * config.gutter_px;

export class Renderer {
  private readonly program: WebGLProgram;
  private readonly uniforms;
  private readonly matrix = new Float32Array(9);
  private slotsAllocated = false;

  constructor(
    private readonly gl: WebGL2RenderingContext,
    private readonly slots: number,
  ) {
    this.program = link(gl);
    gl.useProgram(this.program);
    const uniform = (name: string) => gl.getUniformLocation(this.program, name);
    for (const [name, unit] of Object.entries(UNITS)) {
      const target = unit < UNITS.table ? gl.TEXTURE_2D_ARRAY : gl.TEXTURE_2D;
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(target, gl.createTexture());
      for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER]) {
        gl.texParameteri(target, filter, unit === UNITS.table ? gl.NEAREST : gl.LINEAR);
      }
      for (const wrap of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(target, wrap, gl.CLAMP_TO_EDGE);
      gl.uniform1i(uniform(name), unit);
    }
    gl.activeTexture(gl.TEXTURE0 + UNITS.table);
    gl.texStorage2D(gl.TEXTURE_2D, 1, gl.RG16UI, finestAcross, FACES * finestAcross);
    gl.uniformMatrix3fv(uniform("faceAxes"), false, config.face_axes.flat(2));
    gl.uniform2fv(uniform("levels"), levels.flatMap((level) => [level.across, level.tile_px]));
    this.uniforms = {
      plane: uniform("plane"),
      eyeToPicture: uniform("eyeToPicture"),
      headAxes: uniform("headAxes"),
      showPanel: uniform("showPanel"),
    };
  }

  uploadBase(faces: ImageBitmap[]): void {
    const { gl } = this;
    gl.activeTexture(gl.TEXTURE0 + UNITS.base);
    gl.texStorage3D(gl.TEXTURE_2D_ARRAY, 1, gl.RGBA8, BASE_PX, BASE_PX, FACES);
    faces.forEach((bitmap, face) => this.uploadLayer(face, bitmap));
  }

  uploadTile(tile: Tile, bitmap: ImageBitmap): void {
    const { gl } = this;
    gl.activeTexture(gl.TEXTURE0 + UNITS.tiles);
    // Clearing this much memory takes a while, so it waits until the first view is on screen.
    if (!this.slotsAllocated) gl.texStorage3D(gl.TEXTURE_2D_ARRAY, 1, gl.RGBA8, SLOT_PX, SLOT_PX, this.slots);
    this.slotsAllocated = true;
    this.uploadLayer(tile.slot, bitmap);
  }

  uploadTable({ entries }: PageTable): void {
    const { gl } = this;
    gl.activeTexture(gl.TEXTURE0 + UNITS.table);
    gl.texSubImage2D(
      gl.TEXTURE_2D, 0, 0, 0, finestAcross, FACES * finestAcross, gl.RG_INTEGER, gl.UNSIGNED_SHORT, entries,
    );
  }

  uploadPanel(canvas: HTMLCanvasElement): void {
    const { gl } = this;
    gl.activeTexture(gl.TEXTURE0 + UNITS.panel);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE, canvas);
  }

  /** Hangs the panel in front of a head with these axes, or takes it away. */
  placePanel(headAxes: Float32Array | null): void {
    this.gl.uniform1i(this.uniforms.showPanel, headAxes ? 1 : 0);
    if (headAxes) this.gl.uniformMatrix3fv(this.uniforms.headAxes, false, headAxes);
  }

  /** Fills the current viewport. */
  drawEye(orientation: Quaternion, plane: Plane): void {
    const { gl } = this;
    gl.uniform4fv(this.uniforms.plane, plane);
    gl.uniformMatrix3fv(this.uniforms.eyeToPicture, false, toMatrix(this.matrix, orientation));
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }

  private uploadLayer(layer: number, bitmap: ImageBitmap): void {
    const { gl } = this, { width, height } = bitmap;
    gl.texSubImage3D(gl.TEXTURE_2D_ARRAY, 0, 0, 0, layer, width, height, 1, gl.RGBA, gl.UNSIGNED_BYTE, bitmap);
  }
}

function link(gl: WebGL2RenderingContext): WebGLProgram {
  const header = `#version 300 es
#define LEVELS ${levels.length}
#define CELLS ${finestAcross}
#define GUTTER_PX ${config.gutter_px}.0
#define BASE_PX ${BASE_PX}.0
#define SLOT_PX ${SLOT_PX}.0
`;
  const program = gl.createProgram();
  const shaders = [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].map((kind) => {
    const shader = gl.createShader(kind)!;
    gl.shaderSource(shader, header + (kind === gl.VERTEX_SHADER ? vertexSource : fragmentSource));
    gl.compileShader(shader);
    gl.attachShader(program, shader);
    return shader;
  });
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS) && !gl.isContextLost()) {
    throw new Error(`The graphics driver refused the shader: ${shaders.map((s) => gl.getShaderInfoLog(s)).join(" ")}`);
  }
  return program;
}
