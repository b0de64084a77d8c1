"""The Markdown that the browser benchmark shows and streams."""

SECTION = """### Step {n}

The **retry budget** for shard {n} is $b_{{{n}}} = \\lceil r \\cdot 2^k \\rceil$, so a slow replica
never holds more than _its share_ of the `worker_pool`. See [the notes](https://example.com/{n}).

```python
def budget_{n}(rate: float, level: int) -> int:
    # Doubles at each level.
    return math.ceil(rate * 2**level)
```

| Level | Rate | Budget |
|---|---:|---:|
| low | 0.5 | {n} |
| high | 2.0 | {n}0 |

- Measure the **queue** before you raise it
- Keep `level` under ten

$$\\sum_{{k=0}}^{{n}} 2^k = 2^{{n+1}} - 1$$

That keeps the total bounded.

"""

# Each is an opening, and a unit that repeats.
LONG_ANSWERS = {
    "mixed": ("", SECTION),
    "paragraph": ("", "Line {n} says to measure the **queue** before you raise its `level`.\n"),
    "line": ("", "Step {n} is to measure the **queue** before you raise its `level`. "),
    "code block": ("```python\n", 'total_{n} = sum(rate * 2**k for k in range({n}))  # "level" {n}\n'),
    "list": ("", "1. Measure the **queue** of shard {n} before you raise its `level`\n"),
    "table": ("| Shard | Rate | Note |\n|---|---:|---|\n", "| {n} | 0.{n} | Keep the **queue** short |\n"),
    "quotation": ("", "> Paragraph {n} says to measure the **queue** before you raise its `level`.\n>\n"),
    "quoted lines": ("", "> Line {n} says to measure the **queue** before you raise its `level`.\n"),
    "nested list": ("1. Shards\n", "    - Measure the **queue** of shard {n} before you raise its `level`\n"),
    "code in a list": ("1. Run\n   ```python\n", "   total_{n} = sum(rate * 2**k for k in range({n}))\n"),
    "code line": ("```json\n", '{{"shard":{n},"queue":"short"}},'),
    "Chinese": ("", "第{n}步是先测量**队列**的长度\uff0c再决定是否提高它的级别。"),
    "no spaces": ("", "第{n}步是先测量队列的长度再决定是否提高它的级别"),
    "reasoning": (
        "",
        "Perhaps shard {n} is slow. But wait, its **queue** is short, so I should look on.\n\n",
    ),
}


def long_answer(kind, characters):
    opening, unit = LONG_ANSWERS[kind]
    count = characters // len(unit.format(n=0)) + 1
    return (opening + "".join(unit.format(n=n) for n in range(count)))[:characters]


def history(count):
    """Roles and texts of about 600 characters. The last ends with words to wait for."""
    for n in range(count):
        ending = f"End of {count}." if n == count - 1 else ""
        yield "assistant" if n % 2 else "user", SECTION.format(n=n) + ending
