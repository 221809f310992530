"""A card's picture, made small enough to keep with its character."""

import base64
from io import BytesIO

MAX_PIXELS = 25_000_000
_SIZE = (160, 240)


def thumbnail(data: bytes) -> str:
    """A `data:` URL with none of the original's metadata. Empty if the picture is damaged or too large."""
    from PIL import Image, JpegImagePlugin, PngImagePlugin, WebPImagePlugin  # Slow to import.

    # Not Image.open, which only warns of a huge picture, and through a process-wide filter.
    for kind in (PngImagePlugin.PngImageFile, JpegImagePlugin.JpegImageFile, WebPImagePlugin.WebPImageFile):
        try:
            with kind(BytesIO(data)) as original:
                if original.width * original.height > MAX_PIXELS:
                    break
                picture, small = original.convert("RGBA"), BytesIO()
            picture.thumbnail(_SIZE, Image.Resampling.LANCZOS)
            picture.save(small, "WEBP", quality=75)
        except (OSError, SyntaxError, ValueError, EOFError):
            continue
        return "data:image/webp;base64," + base64.b64encode(small.getvalue()).decode()
    return ""
