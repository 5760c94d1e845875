// The fragment shader of a Field. docs/formats.md names its inputs.
// RELIEF, CONTOURS, GRAIN and RIPPLES are each defined as 0 or 1.
uniform sampler2D cells;    // the value as a share of the palette, the x and y slope, the sunlight
uniform sampler2D palette;
uniform sampler2D noise;    // the x and y slope and the height of waves, and white noise
uniform sampler2D flow;     // mm/s
uniform vec2 range;         // the palette's first and last value
uniform vec2 size;          // mm
uniform vec4 tint;
uniform float contours, grain, ripples, seconds;
in vec2 v_uv;               // from 0 to 1 across the field
in vec2 v_mm;
out vec4 colour;

const vec3 SUN = vec3(-0.55, -0.55, 0.63);
const vec3 SUNLIGHT = vec3(0.42, 0.48, 0.40), SKYLIGHT = vec3(0.58, 0.52, 0.60);

void main() {
    vec4 cell = texture(cells, v_uv);
    float value = mix(range.x, range.y, cell.x);
    vec2 slope = cell.yz;
    float share = cell.x, shade = 1.0;
#if GRAIN
    vec2 place = v_mm / max(size.x / 900.0, 1.0);  // coarser on a large table, as its pixels are
    vec4 sand = texture(noise, place / 150.0) - 0.5;
    share *= 1.0 + (sand.a + sand.z * 2.0) * pow(grain, 6.0) * 0.35;
    shade += sand.a * grain * 0.17;
    slope += sin(dot(place, vec2(0.9, 0.5)) + sand.z * 9.0 + share * 90.0) * grain * 0.03;
#endif
    vec4 paint = texture(palette, vec2((share * 1023.0 + 0.5) / 1024.0, 0.5));
    paint.rgb *= shade;
#if CONTOURS
    float level = value / contours, per_pixel = fwidth(level);
    float line = 1.0 - min(abs(fract(level + 0.5) - 0.5) / max(per_pixel, 1e-6), 1.0);
    float visible = smoothstep(0.0, 0.002, per_pixel) * (1.0 - smoothstep(0.15, 0.5, per_pixel));
    paint.rgb *= 1.0 - line * visible * vec3(0.26, 0.32, 0.36);
#endif
#if RELIEF
    float facing = max(dot(normalize(vec3(-slope, 1.0)), SUN), 0.0) / SUN.z;
    paint.rgb *= SKYLIGHT + SUNLIGHT * facing * (0.35 + 0.65 * cell.w);
#endif
#if RIPPLES
    // Flow mapping: two copies of the waves drift with the flow, and each restarts while faded out.
    vec2 velocity = texture(flow, v_uv).xy / ripples, at = v_mm / ripples;
    vec3 swell = texture(noise, at / 27.0 + seconds * vec2(0.02, 0.01)).xyz - 0.5;
    float phase = fract(seconds * 1.5 + swell.z * 0.25), blend = abs(2.0 * phase - 1.0);
    vec2 drift = velocity / 1.5;
    vec3 first = texture(noise, (at - drift * (phase - 0.5)) / 12.0).xyz - 0.5;
    vec3 second = texture(noise, (at - drift * (fract(phase + 0.5) - 0.5)) / 12.0 + 0.37).xyz - 0.5;
    vec3 wave = mix(first, second, blend) / length(vec2(blend, 1.0 - blend));
    float speed = length(velocity), rough = min(speed / 10.0, 1.0);
    float wet = smoothstep(0.0, 0.06 * range.y, value);
    vec2 tilt = wave.xy * (0.35 + 0.65 * rough) + swell.xy * 0.6 + slope * 0.5;
    float towards_sun = -(tilt.x + tilt.y);
    float caustic = max(1.0 - abs(wave.z * 0.6 + swell.z) * 7.0, 0.0);
    vec3 fine = texture(noise, at / 4.3 - seconds * vec2(0.07, 0.04) + wave.xy * 0.04).xyz - 0.5;
    float glint = smoothstep(0.62, 0.8, towards_sun * 0.8 - (fine.x + fine.y) * 0.75);
    float foam = smoothstep(0.0, 0.45, wave.z + fine.z * 0.6 + min(speed * 0.036, 0.7) - 0.58);
    paint.rgb *= 1.0 + wet * towards_sun * 0.3;
    paint.rgb += wet * caustic * caustic * (1.06 - paint.a) * vec3(0.30, 0.36, 0.30);
    paint = mix(paint, vec4(1.0, 1.0, 0.97, 1.0), wet * max(glint * 0.9, foam * 0.7));
#endif
    colour = paint * vec4(tint.rgb, 1.0) * tint.a;
}
