"""Pictures as people save them, and the renditions that displays get."""

import io

import numpy as np
import pytest
from PIL import Image, ImageCms

from shieldwall._base.errors import UserError
from shieldwall_server._assets.pictures import load_picture, render

RED, BLUE = (255, 0, 0), (0, 0, 255)


def flag():
    """Return a blue picture of 300 by 200 pixels whose top left quarter is red."""
    image = Image.new("RGB", (300, 200), BLUE)
    image.paste(RED, (0, 0, 150, 100))
    return image


def shown(path, side=128):
    picture = load_picture(path.name, (path.parent,))
    image = Image.open(io.BytesIO(render(picture, side)))
    assert picture.aspect == pytest.approx(image.width / image.height, rel=0.02)
    assert not image.getexif()
    return image.convert("RGBA")


def assert_is_flag(image, other=(*BLUE, 255)):
    assert image.width / image.height == pytest.approx(1.5, rel=0.02)
    pixels = np.asarray(image, int)
    assert pixels[9, 9] == pytest.approx((*RED, 255), abs=6)
    assert [*pixels[9, -9], *pixels[-9, 9]] == pytest.approx(other * 2, abs=6)


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.png", "RGB"), ("a.png", "P"), ("A.JPG", "RGB"), ("a.jpg", "CMYK"), ("a.webp", "RGB")],
)
def test_each_format_is_read_and_scaled_down_but_never_up(tmp_path, name, mode):
    flag().convert(mode).save(path := tmp_path / name)
    assert_is_flag(shown(path))
    assert [shown(path, side).width for side in (64, 4096)] == [64, 300]


@pytest.mark.parametrize("name", ["a.jpg", "a.webp", "a.png"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [
        (3, Image.Transpose.ROTATE_180),
        (6, Image.Transpose.ROTATE_90),
        (5, Image.Transpose.TRANSPOSE),
    ],
)
def test_a_photo_is_turned_as_its_camera_says(tmp_path, name, orientation, stored):
    exif = Image.Exif()
    exif[274] = orientation
    flag().transpose(stored).save(path := tmp_path / name, exif=exif)
    assert_is_flag(shown(path))


@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_transparency_is_kept_with_a_colour_profile(tmp_path, name):
    image = Image.new("RGBA", (300, 200))
    image.paste((*RED, 255), (0, 0, 150, 100))
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    image.save(path := tmp_path / name, icc_profile=profile)
    assert_is_flag(shown(path), other=(0, 0, 0, 0))


def test_sixteen_bit_grey_keeps_its_brightness_and_a_bad_profile_is_ignored(tmp_path):
    grey = Image.fromarray(np.full((9, 9), 0x4040, np.uint16))
    grey.save(path := tmp_path / "a.png", icc_profile=b"rubbish")
    assert shown(path).getpixel((4, 4)) == (64, 64, 64, 255)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_svg_file_is_drawn_at_the_size_asked_for_with_its_text(tmp_path, encoding):
    (path := tmp_path / "a.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="3mm" height="2mm" viewBox="0 0 30 20">'
        '<rect width="15" height="10" fill="red"/>'
        '<text x="17" y="19" font-size="9" font-family="Unknown" fill="lime">é</text></svg>',
        encoding,
    )
    image = shown(path, 1024)
    assert_is_flag(image, other=(0, 0, 0, 0))
    assert [image.getpixel((x, 99))[3] for x in (510, 513)] == [255, 0]
    assert image.getchannel("G").getextrema()[1] == 255


def test_a_file_that_changed_is_not_served_under_its_old_hash(tmp_path):
    flag().save(tmp_path / "a.png")
    picture = load_picture("a.png", (tmp_path,))
    flag().rotate(180).save(tmp_path / "a.png")
    with pytest.raises(UserError, match="has changed"):
        render(picture, 64)
    assert load_picture("a.png", (tmp_path,)).asset != picture.asset
