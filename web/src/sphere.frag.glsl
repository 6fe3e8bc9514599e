precision highp float;
precision highp int;
uniform mediump sampler2DArray base, tiles;
uniform highp usampler2D table;
uniform sampler2D panel;
uniform mat3 faceAxes[6], headAxes;
// Tiles across a face, and pixels across a tile.
uniform vec2 levels[LEVELS];
uniform bool showPanel;
in vec3 ray;
out vec4 colour;

vec3 tap(uvec2 entry, int face, vec2 pixel) {
  return entry.y == 0u
    ? textureLod(base, vec3((pixel + GUTTER_PX) / BASE_PX, face), 0.0).rgb
    : textureLod(tiles, vec3((pixel + GUTTER_PX) / SLOT_PX, entry.x), 0.0).rgb;
}

void main() {
  vec3 size = abs(ray), unit = normalize(ray);
  int face = size.z >= max(size.x, size.y) ? (ray.z < 0.0 ? 0 : 2)
    : size.x >= size.y ? (ray.x > 0.0 ? 1 : 3) : (ray.y > 0.0 ? 4 : 5);
  vec3 local = ray * faceAxes[face];
  vec2 onFace = clamp(atan(local.xy / local.z) * 0.63661977 + 0.5, 0.0, 1.0);
  ivec2 cell = min(ivec2(onFace * float(CELLS)), CELLS - 1);
  uvec2 entry = texelFetch(table, ivec2(cell.x, face * CELLS + cell.y), 0).xy;
  vec2 level = levels[entry.y];
  vec2 pixel = (onFace * level.x - vec2(cell * int(level.x) / CELLS)) * level.y;

  // Where a screen pixel spans several of the tile's, one sample would shimmer, so a few are averaged.
  float span = max(length(dFdx(unit)), length(dFdy(unit))) * level.x * level.y * 0.63661977;
  float width = sqrt(max(span * span - 1.5, 0.0));
  int taps = width == 0.0 ? 1 : min(int(width * 0.5) + 2, 4);
  vec3 sum = vec3(0.0);
  for (int index = 0; index < taps * taps; index++) {
    vec2 offset = ((vec2(index % taps, index / taps) + 0.5) / float(taps) - 0.5) * width;
    sum += tap(entry, face, clamp(pixel + offset, 0.5 - GUTTER_PX, level.y + GUTTER_PX - 0.5));
  }
  colour = vec4(sum / float(taps * taps), 1.0);

  if (showPanel) {
    vec3 seen = ray * headAxes;
    vec2 onPanel = (seen.xy / -seen.z - vec2(-0.33, -0.06)) / vec2(0.66, -0.44);
    if (seen.z < 0.0 && onPanel == clamp(onPanel, 0.0, 1.0)) colour.rgb = textureLod(panel, onPanel, 0.0).rgb;
  }
}
