"""Writes images as an MP4 or a GIF file."""

from collections.abc import Iterator
from pathlib import Path

from PIL import Image

MP4_RATE, GIF_RATE = 30, 20  # images a second; a GIF counts time in hundredths of a second
MAX_GIF_PIXELS = 400_000_000  # of all images together, which Pillow holds in memory


def write_mp4(images: Iterator[Image.Image], path: Path, size: tuple[int, int]) -> None:
    """Write H.264, which browsers and phones play. Both sides of `size` must be even."""
    import av

    with av.open(path, "w", "mp4", options={"movflags": "faststart"}) as video:
        stream = video.add_stream("h264", MP4_RATE, {"crf": "20", "preset": "veryfast"})
        (stream.width, stream.height), stream.pix_fmt = size, "yuv420p"
        for image in images:
            video.mux(stream.encode(av.VideoFrame.from_image(image)))  # type: ignore[no-untyped-call]
        video.mux(stream.encode())


def write_gif(images: Iterator[Image.Image], path: Path) -> None:
    def with_palettes() -> Iterator[Image.Image]:
        """One palette serves for a second, so that what stands still is stored only once."""
        for number, image in enumerate(images):
            if number % GIF_RATE == 0:
                palette = image.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
            yield image.quantize(palette=palette, dither=Image.Dither.NONE)

    indexed = with_palettes()
    next(indexed).save(
        path, "GIF", save_all=True, append_images=indexed, duration=1000 // GIF_RATE, loop=0
    )
