import json
from functools import partial

from playwright.sync_api import expect


def call_as_a_button_does(socket, tool, **args):
    socket.send("tool.invoke", id="1", caller="node-manager", extension="node-ssh", tool=tool, args=args)
    if "callId" in (outcome := socket.expect("tool.*", id="1")):
        socket.send("tool.decide", callId=outcome["callId"], decision="once")
        outcome = socket.expect("tool.invoked")
    return outcome.get("error") or outcome["result"]


def test_words_stay_words_and_a_changed_host_key_is_refused(operator, sshd):
    operator.configure("node-ssh", **sshd.settings(f"host-{number:02}" for number in range(30)))
    operator.open("node-manager/hosts")
    tab, hosts, node = operator.tab, operator.region("All hosts"), "host-29"

    expect(hosts.get_by_text("Reached")).to_have_count(25)
    tab.button("Next").click()
    tab.button(node).click()
    operator.page.get_by_role("textbox", name="Command").fill("echo 'a  b' $HOME")
    tab.button("Run").click()
    operator.approve(f'On the host {node}, run echo "a  b" $HOME?')
    expect(operator.region("Output")).to_have_text("a b $HOME")

    words = ["$(id)", "';id;'", "*", "`id`|cat"]
    question = f"On the host {node}, run echo {' '.join(words)}?"
    echoed = operator.call("node_run", question, node=node, command=["echo", *words])
    assert json.loads(echoed)["stdout"] == f"{' '.join(words)}\n"
    install = {"node": node, "action": "install"}
    question = f"On the host {node}, install the packages g++?"
    installed = operator.call("node_package_change", question, packages=["g++"], **install)
    assert installed.endswith("Pattern-Only=true install -- g++")
    question = f"On the host {node}, restart the service kubelet?"
    restart = {"node": node, "action": "restart", "service": "kubelet"}
    assert operator.call("node_service", question, **restart) == "systemctl restart -- kubelet"

    call = partial(call_as_a_button_does, operator.admin.socket(), node=node)
    assert "Stopped after 1 s" in call("node_run", command=["sleep", "60"], timeout_seconds=1)
    flood = json.loads(call("node_run", command=["seq", "1000000"]))["stdout"]
    assert (len(flood) < 41_000, "were left out" in flood, flood[-8:]) == (True, True, "1000000\n")
    assert "not the name of a package" in call("node_package_change", packages=["openssh-server-"], **install)
    assert call("node_packages", packages=["dpkg"]).endswith(" installed")
    assert "not the name" in call("node_packages", packages=["--admindir=/tmp"])
    assert "not among the hosts" in call("node_diagnose", node="127.0.0.1")

    operator.page.close()
    operator.configure("node-ssh", known_hosts=sshd.known_line("impostor"))
    before = sshd.sign_ins()
    assert f"The host key of {node} has changed" in call("node_diagnose")
    assert sshd.sign_ins() == before
