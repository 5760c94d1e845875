// Places a corner of a field, which runs from 0 to 1 across it.
uniform mat3 view, pose;
uniform vec2 size;
in vec2 corner;
out vec2 v_uv, v_mm;
void main() {
    v_uv = corner;
    v_mm = (corner - 0.5) * size;
    gl_Position = vec4((view * pose * vec3(v_mm, 1)).xy, 0, 1);
}
