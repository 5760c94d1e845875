// Moves a particle by its age. Its kind is 0 for a dot, 1 for a ring, and 2 for a streak of a trail.
uniform mat3 view;
uniform float now;
in vec2 corner;
in vec4 path;  // where it starts, and how far it goes
in vec4 life;  // birth, duration, size, kind
in vec4 rgb;   // its colour, and the time that a streak spans
out vec2 v_corner; out vec3 v_light; flat out float v_kind;
void main() {
    float born = life.x + (life.w == 2.0 ? rgb.a * (corner.x - 1.0) * 0.5 : 0.0);
    float age = clamp((now - born) / life.y, 0.0, 1.0), left = 1.0 - age;
    float eased = 1.0 - left * left * left;
    vec2 along = normalize(path.zw + vec2(1e-5, 0)), across = vec2(-along.y, along.x), p;
    if (life.w == 2.0) {
        float width = life.z * (0.3 + 0.7 * left);
        p = path.xy + path.zw * (corner.x + 1.0) * 0.5 + across * corner.y * width;
        v_light = rgb.rgb * left * left * 0.8;
    } else if (life.w == 1.0) {
        p = path.xy + corner * life.z * (0.2 + 0.8 * eased);
        v_light = rgb.rgb * left * left;
    } else {
        float size = life.z * (0.35 + 0.65 * left);
        float stretch = size + length(path.zw) * left * left * 0.03 / life.y;
        p = path.xy + path.zw * eased + along * corner.x * stretch + across * corner.y * size;
        float heat = pow(left, 6.0) * 0.5 * max(rgb.r, max(rgb.g, rgb.b));
        v_light = (rgb.rgb + heat) * min(left * 1.8, 1.0);
    }
    gl_Position = now < life.x ? vec4(2, 2, 0, 1) : vec4((view * vec3(p, 1)).xy, 0, 1);
    v_corner = life.w == 2.0 ? vec2(0, corner.y) : corner;
    v_kind = life.w;
}
