import ast
import re

from extensions.runtimes.starlark.context import QUESTIONS
from tests.docs.pages import entries, sections
from tests.support.server import ROOT

PAGE = sections("reference/ctx")

# tsc holds the page's `ctx` to these types.
TYPES = re.sub(r"/\*.*?\*/", "", (ROOT / "extensions/authoring/switchboard.d.ts").read_text(), flags=re.S)
INTERFACES = dict(re.findall(r"^  interface (\w+)[\w ]*\{\n(.*?)^  \}", TYPES, re.M | re.S))
MEMBER = r"(?:readonly )?(\w+)(?:: |(?=\())"


def members_of(interface):
    parts = re.split(rf"^    {MEMBER}", INTERFACES.get(interface, ""), flags=re.M)
    return list(zip(parts[1::2], parts[2::2], strict=True))


def browser_names(path, type_text, parent=None):
    """A type is an interface, an object written in place, or both."""
    interface = re.match(r"\w*", type_text)[0]
    in_place = re.findall(rf"[{{;]\s*{MEMBER}(\w*)", type_text) if path.count(".") == 1 else []
    members = members_of(interface) + in_place
    if not members or interface == parent or type_text.startswith("("):
        return {path}
    return {each for name, type_ in members for each in browser_names(f"{path}.{name}", type_, interface)}


def starlark_names(path, node):
    is_struct = isinstance(node, ast.Call) and ast.unparse(node.func) == "struct" and node.keywords[0].arg
    if not is_struct:
        return {path: ast.unparse(node)}
    return {
        k: v for each in node.keywords for k, v in starlark_names(f"{path}.{each.arg}", each.value).items()
    }


def test_ctx_in_the_browser():
    documented = entries(PAGE["In the browser"], "Name")
    checks = (ROOT / "static/src/extensions/permissions.ts").read_text()
    needs = re.findall(r'"((?:chat|record)\.\w+)": (?:free|needs\("(.+)"\))', checks)
    needs = {f"ctx.{name}".replace(".record.", ".storage.records."): need for name, need in needs}

    assert set(documented) == browser_names("ctx", "Context") | {"ctx.storage.user"}
    assert {name: documented[name].strip("`") for name in needs} == needs != {}


def test_ctx_and_the_helpers_in_starlark():
    prelude = ast.parse((ROOT / "extensions/runtimes/starlark/prelude.star").read_text())
    (made,) = (node.value for node in ast.walk(prelude) if isinstance(node, ast.Return))
    helpers = [starlark_names(n.targets[0].id, n.value) for n in prelude.body if isinstance(n, ast.Assign)]
    documented = entries(PAGE["In Starlark"], "Name")
    by_question = {name.rpartition(".")[2]: need.strip("`") for name, need in documented.items()}
    needs = {question: need for question, need in QUESTIONS.items() if need}

    assert set(documented) == set(starlark_names("ctx", made))
    assert {question: by_question[question] for question in needs} == needs
    # Starlark's own library has `json`.
    assert set(entries(PAGE["In Starlark"], "Helper")) == {"json.encode", "json.decode"}.union(*helpers)
