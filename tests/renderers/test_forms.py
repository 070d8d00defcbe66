import pytest
from support import SYSTEMS, fabric

from intentc import api
from intentc.renderers import cumulus, sonic
from intentc.renderers.layout import layout_of

HOLES = [
    {"reason": "broken", "out_of_service": "test-host0001"},
    {"reason": "broken", "out_of_service": "test-host0002:eth_r3_p0"},
    {"reason": "far", "cable": "test-host0004:eth_r1_p0", "length": "200m"},
]


@pytest.mark.parametrize("nos", SYSTEMS)
def test_a_filled_form_is_the_switchs_own_tree(nos):
    planned = fabric(nos=nos, gpus=520, grow_to=1024, exceptions=HOLES)
    planned.switches[0].name, planned.hosts[0].name = "no", "BLANK1"  # YAML's false, and nearly a blank
    for switch in planned.switches:
        if nos == "cumulus":
            whole = cumulus.startup_yaml(cumulus.config(planned, switch))
            assert cumulus.render(planned, switch)["startup.yaml"] == whole
        else:
            assert sonic.render(planned, switch)["config_db.json"] == sonic.dump(sonic.config(planned, switch))


def test_a_regular_fabric_has_one_layout_for_each_tier():
    planned = fabric(gpus=1024)
    assert len({layout_of(planned, switch) for switch in planned.switches}) == 2


def test_hosts_of_one_kind_share_the_very_bytes():
    copies = [content for path, content in api.render(fabric(gpus=64)) if path.endswith("/nic-qos.sh")]
    assert len(copies) == 8 and all(content is copies[0] for content in copies)
