// Draws a particle as added light.
in vec2 v_corner; in vec3 v_light; flat in float v_kind;
out vec4 colour;
void main() {
    float r = length(v_corner);
    float shape = max(v_kind == 1.0 ? 1.0 - abs(r - 0.88) / 0.12 : 1.0 - r * r, 0.0);
    colour = vec4(v_light * shape * shape, 0);
}
