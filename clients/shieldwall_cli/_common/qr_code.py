"""Prints a link as a QR code, for a phone to scan from the terminal."""

import sys
from contextlib import suppress


def print_qr_code(url: str) -> None:
    import segno

    code = segno.make_qr(url, error="l")
    if sys.stdout.isatty():
        code.terminal(border=2)  # in black and white, whatever the terminal's own colours
    else:
        with suppress(UnicodeEncodeError):  # the link has been printed too
            code.terminal(border=2, compact=True)
    sys.stdout.flush()
