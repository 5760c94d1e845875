"""Shaping, ordering, wrapping and measuring text."""

import io

import pytest
from fontTools.ttLib import TTFont
from hypothesis import given
from hypothesis import strategies as st

from shieldwall._media.fonts import default_font, fallback_font, read_font
from shieldwall._media.typesetting import measure, typeset
from shieldwall._protocol.looks import Look, Text, look_fields, read_look
from support.media import SERIF_FONT, need_fonts


def drawn(text, font=None):
    """Return the outlines of a line's glyphs, from left to right."""
    (line,) = typeset(Text(text), font)
    return [
        line.outlines[index] for index, _, _ in sorted(line.glyphs.tolist(), key=lambda g: g[1])
    ]


def wrapped(text, width, **options):
    return [line.text for line in typeset(Text(text, 10, width=width, **options))]


@pytest.mark.parametrize(
    ("text", "left_to_right"),
    [
        ("ab אבג cd", "abגבאcd"),
        ("אב 12 גד!", "!דג12בא"),
        ("א (ב)", "(ב)א"),
        ("a \u2067אב\u2069", "aבא"),
    ],
)
def test_right_to_left_text_is_ordered_and_its_brackets_are_mirrored(text, left_to_right):
    assert drawn(text) == [drawn(letter)[0] for letter in left_to_right]


def test_arabic_letters_join():
    need_fonts("ع")
    assert len({*drawn("ععع"), *drawn("ع")}) == 4  # final, medial, initial and isolated


def test_pairs_are_kerned():
    assert measure(Text("AV"))[0] < measure(Text("A"))[0] + measure(Text("V"))[0] - 1


def test_lines_break_at_line_ends_and_spaces_and_a_long_word_is_split():
    assert wrapped("one two three\r\n\nfour", 45) == ["one two", "three", "", "four"]
    assert wrapped("mmmmm", 20) == ["mm", "mm", "m"]


def test_japanese_wraps_but_no_line_begins_with_a_full_stop():
    need_fonts("山")
    assert wrapped("富士山。高い山", 31) == ["富士", "山。高", "い山"]


def test_text_shrinks_to_its_number_of_lines_and_only_if_it_must():
    assert measure(Text("Go", 10, width=50, lines=1)) == measure(Text("Go", 10))
    for text in ("Donaudampfschiff", "many words in a row"):
        width, height = measure(Text(text, 10, width=50, lines=1))
        assert 47 < width <= 50
        assert height < 10


def test_lines_are_aligned_about_their_place():
    first, second = typeset(Text("H\nHH", 10, (5, 100), align=1, valign=0))
    assert (first.at, second.at) == ((5, 105), (5, 117.5))
    assert first.glyphs[-1, 1] == second.glyphs[-1, 1] < 0
    assert measure(Text("H\nHH", 10)) == (measure(Text("HH", 10))[0], 22.5)


@pytest.mark.parametrize("flavour", [None, "woff"])
def test_a_font_file_is_used_and_other_fonts_fill_its_gaps(flavour):
    need_fonts("山")
    source, file = TTFont(SERIF_FONT), io.BytesIO()
    source.flavor = flavour
    source.save(file)
    own, fallback = drawn("a山", font := read_font(file.getvalue()))
    assert own not in (drawn("a")[0], font.outline(0))
    assert fallback != font.outline(0)
    assert fallback_font("山", font).weight < fallback_font("山", default_font()).weight


def test_a_character_that_no_font_has_is_logged_once_with_the_remedy(caplog):
    for text in ("a\U0010ffee", "b\U0010ffee\U0010ffee", "invisible \u200d\u2066\ufe0f\t"):
        typeset(Text(text))
    (message,) = caplog.messages
    assert "U+10FFEE" in message
    assert "Text(font=)" in message


@given(
    st.text("ab 1.(\n\tאعً山。\u200d\u202b\u202e\u202c\u2067\u0301\ud800😀", max_size=24)
    | st.text(max_size=8),
    st.floats(25, 200),
)
def test_any_text_wraps_without_losing_a_letter_and_survives_the_wire(text, width):
    lines = typeset(Text(text, 10, width=width))
    assert [c for line in lines for c in line.text if c.isalnum()] == [*filter(str.isalnum, text)]
    fields = look_fields(Look(*lines))
    assert look_fields(read_look(fields)) == fields
