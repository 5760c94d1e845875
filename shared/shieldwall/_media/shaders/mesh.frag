// Draws every part but a field, from distances to line segments. TEXTURED is defined as 0 or 1.
// The output has premultiplied alpha, so glow, with an alpha of 0, adds light in the same call.
in vec2 v_uv; in vec3 v_line; in vec4 v_colour; flat in vec4 v_shape; flat in float v_pixel;
out vec4 colour;
#if TEXTURED
uniform sampler2D image;
#endif
void main() {
    float distance = length(vec2(max(abs(v_uv.x) - v_line.x, 0.0), v_uv.y));
    float outside = min(v_line.y, v_line.z) < 0.0 ? 1e4 : abs(distance - v_shape.x) - v_shape.y;
    if (v_shape.w > 0.0)
        outside = abs(mod((v_uv.x + v_uv.y) * 0.7071, 2.0 * v_shape.w) - v_shape.w) - v_shape.w * 0.5;
    float cover = clamp(0.5 - outside / v_pixel, 0.0, 1.0);
    float near = clamp(1.0 - max(outside, 0.0) / max(v_shape.z, 1e-4), 0.0, 1.0);
    float light = v_shape.z > 0.0 ? near * near * (0.2 + 0.35 * near * near) : 0.0;
#if TEXTURED
    vec4 ink = texture(image, v_uv, -0.5);
    if (v_shape.w < -1.5) {
        vec2 inside = clamp(0.5 + (v_shape.xy - abs(v_line.yz)) / v_pixel, 0.0, 1.0);
        colour = ink * vec4(v_colour.rgb, 1) * v_colour.a * inside.x * inside.y;
        return;
    }
    if (v_shape.w < 0.0) {
        cover = ink.r;
        light = v_shape.z > 0.0 ? ink.g * 0.8 : 0.0;
    }
#endif
    colour = vec4(v_colour.rgb * (cover + light * (1.0 - cover)), cover) * v_colour.a;
}
