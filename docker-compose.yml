# The table as three services. docs/compose.md explains the variables.
name: shieldwall

x-service: &service
  build: .
  network_mode: host
  user: ${SHIELDWALL_USER:-1000:1000}
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: { max-size: 5m, max-file: "3" }
  healthcheck:
    # A service's main loop keeps touching this file, so one that hangs lets it grow old.
    test: ["CMD-SHELL", "find \"$$SHIELDWALL_HEARTBEAT\" -newermt '-5 seconds' | grep -q ."]
    interval: 5s
    timeout: 3s
    retries: 2
    start_period: 60s

x-home: &home home:/home/shieldwall
x-config: &config ${SHIELDWALL_CONFIG:-config}:/home/shieldwall/.config/shieldwall
x-port: &port --port=${SHIELDWALL_PORT:-7460}

x-screen: &screen
  DISPLAY: ${DISPLAY:-:0}
  XAUTHORITY: /run/xauthority
  PULSE_SERVER: unix:/run/pulse

x-window: &window
  <<: *service
  ipc: host # X11 passes pictures through shared memory; without this the window can be black
  volumes:
    - *home
    - *config
    - /tmp/.X11-unix:/tmp/.X11-unix:ro
    - ${XAUTHORITY:-/dev/null}:/run/xauthority:ro
    - ${SHIELDWALL_PULSE:-/dev/null}:/run/pulse
  devices: ["${SHIELDWALL_GPU:-/dev/null}"]
  group_add: ["${SHIELDWALL_GPU_GROUP:-video}"]

services:
  server:
    <<: *service
    command: [shieldwall, server, --journal, "--share=${SHIELDWALL_SHARE:-127.0.0.1}", *port]
    environment:
      SHIELDWALL_HEARTBEAT: /tmp/shieldwall-server.alive
    volumes: [*home, *config]

  sensor:
    <<: *service
    command: [shieldwall, sensor, --journal, "--source=${SHIELDWALL_SOURCE:-demo}", *port]
    environment:
      SHIELDWALL_HEARTBEAT: /tmp/shieldwall-sensor.alive
    # /dev/v4l holds only links: the stable names under which calibrations are stored.
    volumes: [*home, *config, "/dev/v4l:/dev/v4l:ro"]
    devices: ["${SHIELDWALL_CAMERA:-/dev/null}", "${SHIELDWALL_TOUCH:-/dev/zero}"]
    group_add: ["${SHIELDWALL_CAMERA_GROUP:-video}", "${SHIELDWALL_TOUCH_GROUP:-nogroup}"]
    depends_on: [server]

  display:
    <<: *window
    command: [shieldwall, display, *port]
    environment:
      <<: *screen
      SHIELDWALL_HEARTBEAT: /tmp/shieldwall-display.alive
    depends_on: [server]

  spectator:
    <<: *window
    profiles: [spectator]
    command: [shieldwall, display, "${SHIELDWALL_TABLE:-127.0.0.1}", --spectator, *port]
    environment:
      <<: *screen
      SHIELDWALL_HEARTBEAT: /tmp/shieldwall-spectator.alive
    restart: on-failure # a window that was closed stays closed

  web:
    <<: *service
    profiles: [web]
    command:
      [shieldwall, web, "${SHIELDWALL_TABLE:-127.0.0.1}", "--listen=${SHIELDWALL_WEB:-127.0.0.1:8460}", *port]
    environment:
      SHIELDWALL_HEARTBEAT: /tmp/shieldwall-web.alive
    volumes: [*home, *config]

  replay:
    <<: *service
    profiles: [replay]
    command: [shieldwall, replay, "${SHIELDWALL_REPLAY:-match.mcap}", --loop, *port]
    environment:
      SHIELDWALL_HEARTBEAT: /tmp/shieldwall-replay.alive
    working_dir: /recordings
    volumes: [*home, *config, "${SHIELDWALL_RECORDINGS:-.}:/recordings:ro"]
    restart: on-failure:5
    depends_on:
      server: { condition: service_healthy }

volumes:
  home:
  config:
