import pytest

pytestmark = [pytest.mark.pool, pytest.mark.matrix]


def test_what_came_with_a_home_is_no_leftover_until_a_job_changes_it(bare_node):
    def after(script, user=None):
        bare_node.host.run(["sh", "-ec", script], user=user).check("ep", script)
        return sorted(item.name for item in bare_node.host.belongings("slot[0-9]"))

    assert (
        after("mkdir /etc/skel/.config; touch /etc/skel/.config/a; useradd -m slot1; ls ~slot1/.bashrc") == []
    )
    assert after("touch -d yesterday ~slot1/.profile; echo upgraded >>/etc/skel/.profile") == []
    left = after("cd; echo job >>.bashrc; touch .config/b kept", user="slot1")
    assert left == [f"/home/slot1/{name}" for name in (".bashrc", ".config", "kept")]
