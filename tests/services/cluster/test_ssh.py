import json

from playwright.sync_api import expect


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

    def run(shown, *command, **args):
        return operator.call(
            "node_run", f"On the host {node}, run {shown}?", node=node, command=command, **args
        )

    words = ["$(id)", "';id;'", "*", "`id`|cat"]
    assert json.loads(run(f"echo {' '.join(words)}", "echo", *words))["stdout"] == f"{' '.join(words)}\n"
    assert "Stopped after 1 s" in run("sleep 60", "sleep", "60", timeout_seconds=1)
    flood = json.loads(run("seq 1000000", "seq", "1000000"))["stdout"]
    assert (len(flood) < 41_000, "were left out" in flood, flood[-8:]) == (True, True, "1000000\n")

    def change(name):
        question = f"On the host {node}, install the packages {name}?"
        return operator.call("node_package_change", question, node=node, action="install", packages=[name])

    assert change("g++").endswith("Pattern-Only=true install -- g++")
    assert "is not the name of a package" in change("openssh-server-")
    assert operator.call("node_packages", node=node, packages=["dpkg"]).endswith(" installed")
    assert "not the name" in operator.call("node_packages", node=node, packages=["--admindir=/tmp"])
    question = f"On the host {node}, restart the service kubelet?"
    restart = {"node": node, "action": "restart", "service": "kubelet"}
    assert operator.call("node_service", question, **restart) == "systemctl restart -- kubelet"
    assert "not among the hosts" in operator.call("node_diagnose", node="127.0.0.1")

    operator.configure("node-ssh", known_hosts=sshd.known_line("impostor"))
    before = sshd.sign_ins()
    assert f"The host key of {node} has changed" in operator.call("node_diagnose", node=node)
    assert sshd.sign_ins() == before
