"""Makes an image that every provider takes: upright, in PNG or JPEG, small, and without its metadata."""

import io
import warnings
from typing import BinaryIO

from PIL import Image, ImageOps

from chat.files.readers import IMAGE_SIGNATURES, MAX_PIXELS, Refused

# Anthropic's limit in a request with many images.
MAX_SIDE = 2000
# Twenty of these, in base64, fit a request of 20 MB.
MAX_BYTES = 700_000
FORMATS = [name.removeprefix("image/").upper() for name in IMAGE_SIGNATURES]

Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.simplefilter("error", Image.DecompressionBombWarning)


def sized_down(source: BinaryIO) -> tuple[bytes, tuple[int, int]]:
    try:
        original = Image.open(source, formats=FORMATS)
    except Image.DecompressionBombError, Image.DecompressionBombWarning:
        raise Refused("too_many_pixels") from None
    is_photo = original.format in ("JPEG", "MPO")
    # A JPEG can be decoded at a fraction of its size, which is several times as fast.
    scale = min(1, MAX_SIDE / max(original.size))
    original.draft(None, (max(1, int(original.width * scale)), max(1, int(original.height * scale))))
    image = _flat(original)
    # Screenshots keep their sharp edges if they can.
    if not is_photo and len(content := _encoded(image, "PNG")) <= MAX_BYTES:
        return content, image.size
    while len(content := _encoded(image, "JPEG")) > MAX_BYTES:
        image.thumbnail((max(image.size) * 4 // 5,) * 2)
    return content, image.size


def _flat(image: Image.Image) -> Image.Image:
    """On white, since providers disagree on what lies behind a transparent pixel."""
    if image.mode.startswith("I;16"):
        # Converting would clip every value above 255.
        image = image.convert("I").point(lambda value: value / 257)
    if image.mode not in ("RGB", "RGBA") or "transparency" in image.info:
        image = image.convert("RGBA")
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    ImageOps.exif_transpose(image, in_place=True)
    flat = Image.new("RGB", image.size, "white")
    flat.paste(image, mask=image if image.mode == "RGBA" else None)
    return flat


def _encoded(image: Image.Image, format: str) -> bytes:
    output = io.BytesIO()
    image.save(output, format, quality=85)
    return output.getvalue()
