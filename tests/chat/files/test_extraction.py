import io
import random
import struct
import zipfile
import zlib

import pytest
from PIL import Image

from chat.files import extraction
from chat.files.extraction import Unreadable
from tests.support.files import SAMPLES, picture

TABLE = "name;city;price\nJosé;São Paulo;12 €\nJoão;Málaga;“free”\n"


@pytest.fixture
def extract(tmp_path):
    def run(content, **limits):
        (path := tmp_path / "no-name-to-go-by").write_bytes(content)
        with path.open("rb") as source:
            return extraction.extract(source, **limits)

    return run


def sample(name):
    return (SAMPLES / name).read_bytes()


def zipped(name, piece, times=1):
    output = io.BytesIO()
    archive = zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open(name, "w") as member:
        for _ in range(times):
            member.write(piece)
    return output.getvalue()


def png_that_claims(width, height):
    content = bytearray(picture())
    content[16:24] = struct.pack(">II", width, height)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return bytes(content)


def sheet_with_a_far_cell(column):
    output = io.BytesIO()
    with zipfile.ZipFile(SAMPLES / "sales.xlsx") as source, zipfile.ZipFile(output, "w") as copy:
        far = b'<row r="1048576"><c r="%s1048576"><v>1</v></c></row></sheetData>' % column
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b"</sheetData>", far))
    return output.getvalue()


DOCUMENTS = {
    "report.pdf": "[Page 1]\nCafé sales rose 12%.\nApproved by: Finance\n\n[Page 2]\n季度报告\n\n"
    "[Page 3 is a picture, which was not read]\nScanned with a phone",
    "plan.docx": "Plan\n\nShip in März.\n\n| Item | Cost |\n\n| Tea | 3 |",
    "sales.xlsx": '[Sheet: Q1]\nItem,Units,Price,Day\n"Tea, green",3,0.3,2026-03-01\n007,,#DIV/0!,True\n\n'
    "[Sheet: 北京]\n茶",
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_gives_its_text(name):
    with (SAMPLES / name).open("rb") as source:
        assert extraction.extract(source).content.decode() == DOCUMENTS[name]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((TABLE, name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
        ("姓名,城市\n张三,北京\n", "gbk"),
        ("Привет, мир! Это отчёт.\n", "cp1251"),
        ("\x1b[31mfailed\x1b[0m\n", "ascii"),
        ("BMW,PK,%PDF-\n", "ascii"),
    ],
)
def test_text_reads_the_same_however_it_was_saved(extract, text, encoding):
    assert extract(text.replace("\n", "\r\n").encode(encoding)).content.decode() == text


REFUSED = [
    ("is a scan", lambda: sample("scanned.pdf")),
    ("password", lambda: sample("locked.pdf")),
    ("password", lambda: sample("locked.xlsx")),
    ("damaged", lambda: sample("report.pdf")[:300]),
    ("damaged", lambda: sample("plan.docx")[:3000]),
    ("damaged", lambda: picture()[:60]),
    ("not supported", lambda: random.Random(1).randbytes(5000)),
    ("not supported", lambda: zipped("notes.txt", b"Hi")),
    ("HEIC", lambda: b"\0\0\0\x18ftypheic" + bytes(50)),
    ("no text", lambda: b""),
    ("2,000,000 characters", lambda: b"word " * 400_001),
    ("500 MiB", lambda: zipped("word/document.xml", bytes(1 << 20), 501)),
    ("120 megapixels", lambda: png_that_claims(12_000, 12_000)),
    ("more memory", lambda: sheet_with_a_far_cell(b"XFD")),
    ("more memory", lambda: sheet_with_a_far_cell(b"CA")),
]


@pytest.mark.parametrize(("words", "make"), REFUSED)
def test_a_refusal_names_its_cause(extract, words, make):
    with pytest.raises(Unreadable) as refused:
        extract(make())
    assert words in refused.value.message


def test_reading_is_cut_off_in_time(extract):
    with pytest.raises(Unreadable, match="time"):
        extract(sample("report.pdf"), seconds=0.001)


def test_a_photo_comes_out_upright_small_and_without_its_metadata(extract):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "Taken at home"})
    found = extract(picture((4400, 2200), "JPEG", exif=exif, comment="Taken at home"))
    assert Image.open(io.BytesIO(found.content)).size == (found.width, found.height) == (1000, 2000)
    assert b"Taken at home" not in found.content


def test_any_image_comes_out_as_one_that_providers_take(extract):
    def through(image, format):
        image.save(saved := io.BytesIO(), format)
        content = extract(saved.getvalue()).content
        assert len(content) <= 700_000
        return Image.open(io.BytesIO(content))

    noise = Image.frombytes("RGB", (1200, 1200), random.Random(1).randbytes(3 * 1200**2))
    assert through(noise, "BMP").format == "JPEG"
    assert through(Image.new("RGBA", (9, 9)), "WEBP").getpixel((0, 0)) == (255, 255, 255)
    assert through(Image.new("I;16", (9, 9), 100 * 257), "PNG").getpixel((0, 0)) == (100, 100, 100)
    assert through(Image.new("CMYK", (9, 9), (255, 0, 0, 0)), "TIFF").getpixel((0, 0)) == (0, 255, 255)
