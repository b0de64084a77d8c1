"""Uploading and downloading files of 4.8 MiB. Plain texts are smaller, since their length has a limit."""

import io
import random
from functools import partial

from PIL import Image

from tests.support.files import upload


def photo(size):
    """Noise takes about a byte for each pixel, where a camera's 12 megapixels take 4 MiB."""
    width = int((size / 1.2 * 4 / 3) ** 0.5)
    pixels = random.Random(1).randbytes(width * (width * 3 // 4) * 3)
    Image.frombytes("RGB", (width, width * 3 // 4), pixels).save(saved := io.BytesIO(), "JPEG", quality=95)
    return saved.getvalue()


def pdf(pages, size):
    """Pages of text, each with a picture."""
    words = b"BT /F 10 Tf 12 TL 40 800 Td " + b"(A line of a report, with a dozen plain words in it.)' " * 30
    drawing, side = words + b"ET 200 0 0 200 40 40 cm /I Do", int((size / pages) ** 0.5)
    picture = b"/Subtype/Image/Width %d/Height %d/ColorSpace/DeviceGray/BitsPerComponent 8" % (side, side)
    kids = b" ".join(b"%d 0 R" % (5 + page * 2) for page in range(pages))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/MediaBox[0 0 595 842]/Count %d/Kids[%s]>>" % (pages, kids),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
        _stream(b"", drawing),
    ]
    for page in range(pages):
        resources = b"<</Font<</F 3 0 R>>/XObject<</I %d 0 R>>>>" % (6 + page * 2)
        objects += [
            b"<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources%s>>" % resources,
            _stream(picture, random.Random(page).randbytes(side * side)),
        ]
    file, index = bytearray(b"%PDF-1.4\n"), b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, content in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % len(file)
        file += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    ending = b"trailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (len(objects) + 1, len(file))
    return bytes(file) + index + ending


def _stream(keys, content):
    return b"<<%s/Length %d>>\nstream\n%s\nendstream" % (keys, len(content), content)


def run(bench):
    scale, user, stored = bench.scale, bench.user, {}
    size = int(4.8 * 2**20 * scale)
    files = {
        "text": b"A line of a log file.\n" * 9000 * scale,
        "CSV": "José,Málaga,12.50\r\n".encode("cp1252") * 10_000 * scale,
        "a PDF": pdf(30 * scale, size),
        "a photo": photo(size),
    }

    def send(name):
        stored[name] = upload(user, "file", files[name])

    def fetch(name):
        assert user.get(f"files/{stored[name]}/content").content == files[name]

    sizes = {name: f"{len(content) / 2**20:.1f} MiB" for name, content in files.items()}
    for name in files:
        bench.time(f"Attach {name}", "REST", sizes[name], partial(send, name), repeats=3)
    bench.time("Download a file", "REST", sizes["a PDF"], partial(fetch, "a PDF"), repeats=3)
