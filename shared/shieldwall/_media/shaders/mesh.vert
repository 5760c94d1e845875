// Places a vertex of a mesh by the pose and the tint that its slot has in a data texture.
const int ROW = 512;  // poses in a row of the texture
uniform mat3 view;
uniform float pixel;
uniform int first;
uniform sampler2D poses;
in vec2 xy; in vec2 uv; in vec4 shape; in vec4 rgba; in vec3 line; in float slot;
out vec2 v_uv; out vec3 v_line; out vec4 v_colour; flat out vec4 v_shape; flat out float v_pixel;
void main() {
    int index = first + int(slot);
    ivec2 cell = ivec2(index % ROW * 3, index / ROW);
    vec4 pose = texelFetch(poses, cell, 0);
    vec2 scale = texelFetch(poses, cell + ivec2(1, 0), 0).xy;
    vec2 p = xy * scale;
    p = pose.xy + vec2(p.x * pose.z - p.y * pose.w, p.x * pose.w + p.y * pose.z);
    gl_Position = vec4((view * vec3(p, 1)).xy, 0, 1);
    v_uv = shape.w > 0.0 ? p : uv;
    v_shape = shape;
    v_line = line;
    v_colour = rgba * texelFetch(poses, cell + ivec2(2, 0), 0);
    v_pixel = pixel / max(max(abs(scale.x), abs(scale.y)), 1e-3);
}
