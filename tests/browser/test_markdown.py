import pytest
from playwright.sync_api import expect

from tests.support.model import Gate, says

HOSTILE = """<script>window.hacked = 1</script><img src=x onerror="window.hacked = 1">

[script](javascript:window.hacked=1) [data](data:text/html,x) [ours](/logout) [fine]({url}/page)

![remote]({url}/pixel.png) ![local](/healthz) ![svg](data:image/svg+xml;base64,PHN2Zy8+)

```"><img src=x onerror=window.hacked=1>
x
```

```html
</code><script>window.hacked = 1</script>
```

$\\href{{javascript:window.hacked=1}}{{x}}$ $\\includegraphics{{{url}/tex.png}}$
$\\text{{" style="color:red}}$ $\\def\\a{{\\a\\a}}\\a$

| a |
|:-:|
| <iframe src="/"></iframe> |
"""


def show(tab, model, text, size=5):
    model.script(says(*(text[at : at + size] for at in range(0, len(text), size)), gap=0.002))
    tab.open(model=model).ask("Show me")


@pytest.mark.bundled
def test_money_stays_text_and_maths_is_typeset(tab, model):
    money = "R$ 12,29 e R$ 15,83\n\n**$1.50** or $4\n\n"
    show(
        tab,
        model,
        money + "$x^2$ and \\(x^2\\)\n\n$$\n\\vec{v} = \\pmb{\\sqrt{2}} \\fcolorbox{red}{blue}{x}\n$$",
    )
    expect(tab.text.locator(".katex")).to_have_count(3)
    expect(tab.text.locator("p").nth(0)).to_have_text("R$ 12,29 e R$ 15,83")
    expect(tab.text.locator("p").nth(1)).to_have_text("$1.50 or $4")
    expect(tab.text.locator("strong")).to_have_text("$1.50")
    base, power = (tab.text.locator(".katex-html").first.get_by_text(each).bounding_box() for each in "x2")
    assert power["y"] + power["height"] < base["y"] + base["height"]


@pytest.mark.bundled
def test_hostile_markdown_runs_nothing_and_loads_nothing(tab, model):
    requested = []
    tab.page.on("request", lambda request: requested.append(request.url))
    show(tab, model, HOSTILE.format(url=model.url))
    expect(tab.text.locator(".katex").first).to_be_visible()
    expect(tab.text.locator(".hljs-tag").first).to_be_visible()
    expect(tab.text).to_contain_text("<script>window.hacked = 1</script>")
    expect(tab.text.locator("script, img, iframe")).to_have_count(0)
    links = tab.text.locator("[href]").evaluate_all("(all) => all.map((a) => [a.href, a.rel])")
    assert links == [[f"{model.url}/{path}", "noopener noreferrer"] for path in ("page", "pixel.png")]
    assert tab.page.evaluate("window.hacked") is None
    assert [url for url in requested if url.startswith(model.url) or "healthz" in url] == []


def test_long_blocks_stream_to_the_same_page_as_a_fresh_load(tab, model):
    code = "".join(f'def f{n}():\n    """Line\n    {n}"""\n' for n in range(20))
    table = "| n | square |\n|---|--:|\n" + "".join(f"| {n} | {n * n} |\n" for n in range(40))
    items = "".join(f"{n}. Item\n" for n in range(3, 43))
    quoted = "> - Steps\n" + "".join(f">   - {n}\n" for n in range(40))
    tab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    show(tab, model, f"```python\n{code}```\n\n{table}\n{items}\n{quoted}")
    expect(tab.text.locator("blockquote li li")).to_have_count(40)
    expect(tab.text.locator("li[value]")).to_have_attribute("value", "35")
    expect(tab.text.get_by_role("row")).to_have_count(41)
    expect(tab.text.get_by_role("cell", name="1521")).to_have_css("text-align", "right")
    expect(tab.text.locator(".code-language")).to_have_text("python")
    tab.button("Copy code").click()
    expect(tab.button("Copied")).to_be_visible()
    assert tab.page.evaluate("navigator.clipboard.readText()") == code.rstrip()

    other = tab.open_beside(f"/c/{tab.chat}")
    for each in (tab, other):
        expect(each.text.locator(".hljs-string")).to_have_count(20)
    expect(tab.button("Copy code")).to_be_visible()
    assert tab.text.inner_html() == other.text.inner_html()


@pytest.mark.bundled
def test_code_is_numbered_and_folds_and_a_table_copies_as_text(tab, model):
    gates = Gate(), Gate()
    rows = "| =1+1 | -2 |\n" + "| a | long words |\n" * 40
    lines = [f"x = {n}\n" for n in range(1, 61)]
    opening = "> [!TIP]\n> Be **brief**.\n\n> [!ODD] stays\n\n| f | n |\n|-|-|\n"
    model.script([says(opening, rows), gates[0], says("\n```py\n", *lines, gap=0.01), gates[1]])
    tab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.open(model=model).start("Show me")
    expect(tab.text.get_by_role("note").locator("> *")).to_have_text(["Tip", "Be brief."])
    expect(tab.text.locator("blockquote")).to_have_text("[!ODD] stays")
    expect(tab.text.locator("tr")).to_have_count(42)
    edges = tab.text.locator("tr > :last-child").evaluate_all(
        "(all) => all.map((x) => x.getBoundingClientRect().x)"
    )
    assert len(set(edges)) == 1

    gates[0].open()
    expect(tab.text.locator(".hljs-number")).to_have_count(60)
    numbers = tab.text.locator("[data-lines]").evaluate_all("(all) => all.map((x) => x.dataset.lines)")
    assert " ".join(numbers).split() == [str(n) for n in range(1, 61)]
    tab.button("Collapse code").click()
    gates[1].open()
    tab.button("Copy table").click()
    expect(tab.button("Copied")).to_be_visible()
    assert tab.page.evaluate("navigator.clipboard.readText()").startswith("f\tn\n'=1+1\t-2\n")
    expect(tab.text.locator(".code-bar")).to_contain_text("60 lines hidden")
    expect(tab.text.locator("pre")).to_be_hidden()
    tab.check_accessibility()
