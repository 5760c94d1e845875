# One image for every service; docker-compose.yml gives each its command.
# pymunk 6.9 has no wheel for Linux on Arm, so the packages are installed where there is a compiler.
FROM python:3.11-bookworm AS build

COPY pyproject.toml README.md /src/
COPY shared /src/shared
COPY services /src/services
COPY clients /src/clients
RUN pip install --no-cache-dir --prefer-binary --ignore-installed --prefix /install /src

FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        libgl1 libegl1 libglu1-mesa libgl1-mesa-dri libglx-mesa0 fontconfig \
        fonts-noto-core fonts-noto-cjk \
        libxi6 libxinerama1 libxrandr2 libpulse0 \
    && rm -rf /var/lib/apt/lists/*

COPY --from=build /install /usr/local

# Volumes take their modes from these folders, and the user may be set to any number.
RUN useradd --uid 1000 --user-group --no-create-home --home-dir /home/shieldwall shieldwall \
    && install -d -m 1777 /home/shieldwall /home/shieldwall/.config /home/shieldwall/.config/shieldwall
ENV HOME=/home/shieldwall PYTHONUNBUFFERED=1
USER 1000:1000
WORKDIR /home/shieldwall

CMD ["shieldwall", "--help"]
