import subprocess

import pytest

from tests.support.system import WITHOUT_SERVICES


@pytest.mark.parametrize("own_policy", [[], ["exit 0"]])
def test_services_are_held_back_only_while_packages_are_installed(tmp_path, own_policy):
    (policy := tmp_path / "usr/sbin/policy-rc.d").parent.mkdir(parents=True)
    for text in own_policy:
        policy.write_text(text)
    failing_install = "cat run/systemd/system-preset/*; usr/sbin/policy-rc.d ssh start"

    command = ["sh", WITHOUT_SERVICES, tmp_path, "sh", "-c", failing_install]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert (done.returncode, done.stdout) == (101, "disable *\n")
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == own_policy
