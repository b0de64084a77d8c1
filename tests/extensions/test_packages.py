import io
import json
import stat
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from extensions.errors import InvalidPackage
from extensions.manifest import Manifest, read_manifest
from extensions.package import read_path, read_zip
from tests.support.packages import manifest, write_package, zipped

MANIFEST = json.dumps(manifest(id="sample", name="Café"), indent=2, ensure_ascii=False)
FILES = {"manifest.json": MANIFEST, "main.js": "// é"}


def link(name):
    info = zipfile.ZipInfo(name)
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return info


def problems(**fields):
    with pytest.raises(InvalidPackage) as refused:
        read_manifest(json.dumps(manifest(**fields)).encode())
    return refused.value.message.splitlines()[1:]


@pytest.mark.parametrize(
    "files",
    [
        FILES,
        {
            "sample/": "",
            **{f"sample/{name}": text for name, text in FILES.items()},
            "__MACOSX/sample/._main.js": "x",
        },
        {f"repo-main/sample/{name}": text for name, text in FILES.items()} | {".DS_Store": "x"},
        {f"sample\\{name}": text for name, text in FILES.items()},
        {f"./{name}": text for name, text in FILES.items()} | {".git/config": "x", ".env": "SECRET=1"},
        FILES | {"manifest.json": MANIFEST.replace("\n", "\r\n").encode("utf-8-sig")},
        FILES | {"manifest.json": MANIFEST.encode("utf-16")},
        FILES | {"manifest.json": MANIFEST.replace("main.js", "./main.js")},
    ],
    ids=["plain", "macOS", "nested", "PowerShell", "dot files", "Notepad", "UTF-16", "dot entry"],
)
def test_a_zip_as_people_make_it_reads_like_a_clean_one(files):
    package = read_zip(zipped(files))

    assert (package.manifest.name, package.manifest.entry) == ("Café", "main.js")
    assert package.files.keys() == FILES.keys()


@pytest.mark.parametrize(
    ("files", "told"),
    [
        (FILES | {"../escape.js": ""}, "points outside"),
        (FILES | {"/etc/escape.js": ""}, "points outside"),
        (FILES | {"C:\\escape.js": ""}, "points outside"),
        (FILES | {link("link.js"): "elsewhere"}, "is a link"),
        (FILES | {"./main.js": ""}, "twice"),
        (FILES | {"big": bytes(26 << 20)}, "more than 25 MiB"),
        (FILES | {str(number): "" for number in range(2000)}, "more than 2,000 files"),
        ({}, "no manifest.json"),
        ({"manifest.json": MANIFEST}, "main.js is not in the package"),
        (FILES | {"main.js": "// é".encode("cp1252")}, "not UTF-8"),
        (FILES | {"manifest.json": '{\n"id": "a",\n}'}, "trailing comma.* line 2"),
    ],
    ids=range(11),
)
def test_a_bad_package_is_refused_with_the_cause(files, told):
    with pytest.raises(InvalidPackage, match=told):
        read_zip(zipped(files))


def test_a_link_in_a_folder_is_refused(tmp_path):
    (tmp_path / "secret").write_text("not for a package")
    folder = write_package(tmp_path)
    (folder / "leak").symlink_to(tmp_path / "secret")

    with pytest.raises(InvalidPackage, match="leak is a link"):
        read_path(folder)


def test_every_problem_is_reported_at_once_with_its_path():
    found = problems(
        id="Not Valid",
        version="one",
        permissions=["storage:local", "root:everything", "dom:kitchen"],
        tools=[{"name": "a", "parameters": {"type": "string"}}, {"parameters": {"required": 7}}],
        permision=[],
    )

    assert [line.split(":")[0] for line in found] == [
        "id",
        "version",
        "permissions[1]",
        "permissions[2]",
        "tools[0].parameters",
        "tools[1].name",
        "tools[1].parameters",
        "permision",
    ]


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"hooks": {"chat.message.send": {}}}, "needs the permission events:chat.message.send"),
        ({"tools": [{"name": "a"}, {"name": "a"}]}, "a is declared more than once"),
        ({"tools": [{"name": "a", "tier": "sidecar"}]}, "own tier"),
        ({"tools": [{"name": "a", "parameters": {"$ref": "#/nowhere"}}]}, "does not point into"),
        ({"api": 2}, "api"),
        ({"permissions": ["net:github"]}, "permissions[0]: github is not in connections"),
        ({"permissions": ["tools:other"]}, "permissions[0]: other is not in dependencies"),
        ({"dependencies": {"other": "latest"}}, "dependencies.other: must be a range"),
        ({"settings": {"n": {"type": "number", "default": "1"}}}, "settings.n: the default must be a number"),
        ({"settings": {"c": {"type": "choice"}}}, "needs at least one"),
        ({"settings": {"key": {"type": "secret", "default": "sk"}}}, "cannot have a default"),
        (
            {"connections": {"c": {"url": "ftp://host.test", "allow": ["GET /"]}}},
            "connections.c.url: must be",
        ),
        ({"connections": {"c": {"url_setting": "where", "allow": ["GET /"]}}}, "connections.c.url_setting"),
        (
            {
                "settings": {"where": {"type": "string"}, "key": {"type": "secret", "scope": "admin"}},
                "connections": {"c": {"url_setting": "where", "secret": "key", "allow": ["GET /"]}},
            },
            "could send the admin's secret anywhere",
        ),
    ],
)
def test_a_manifest_must_agree_with_itself(fields, told):
    (problem,) = problems(**fields)

    assert told in problem


def test_problems_between_fields_come_with_those_inside_them():
    found = problems(version="one", hooks={"chat.message.send": {}}, tools=[{"name": "a"}, {"name": "a"}])

    assert [line.split(":")[0] for line in found] == ["version", "tools", "hooks.chat.message.send"]


words = st.sampled_from(
    [*Manifest.model_fields, "type", "$ref", "$schema", "#", "anyOf", "properties", "parameters"]
)
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | words | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(words, anything, max_size=2), anything)
def test_any_manifest_is_refused_or_reads_back_the_same(fields, parameters):
    source = manifest(tools=[{"name": "t", "parameters": parameters}]) | fields
    try:
        accepted = read_manifest(json.dumps(source).encode())
    except InvalidPackage:
        return
    assert Manifest.model_validate_json(accepted.model_dump_json()).model_dump() == accepted.model_dump()


@given(st.integers(0, 400), st.integers(0, 255))
def test_a_damaged_zip_is_refused_or_read_whole(position, byte):
    damaged = bytearray(zipped(FILES).getvalue())
    damaged[position % len(damaged)] = byte
    try:
        package = read_zip(io.BytesIO(damaged))
    except InvalidPackage:
        return
    assert package.files == {name: text.encode() for name, text in FILES.items()}
