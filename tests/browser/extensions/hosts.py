import json

import pytest

in_both_hosts = pytest.mark.parametrize("host", [[], ["page:full"]], ids=["sandbox", "page"])


def script(extension_id, body):
    return f'Extensions.register({{ id: "{extension_id}", async init(ctx) {{ {body} }} }});'


def result_of(tab, tool="probe", **arguments):
    return json.loads(tab.call(tool, json.dumps(arguments)))


def drawn_by(tab, extension_id, region=None):
    within = f'[data-region="{region}"] ' if region else ""
    return tab.page.locator(f'{within}[data-extension="{extension_id}"]')
