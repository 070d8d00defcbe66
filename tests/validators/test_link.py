import json

import pytest
from linting import built, edit, edit_tree, expected, lint, matching, subject
from support import SYSTEMS

from intentc import api

LEAF = "switches/*leaf*/config_db.json"


def found(files, intent=None, notes=False, **fields):
    findings = lint(files, intent, **fields).findings
    own = [f for f in findings if f.rule.split("/")[0] in ("link", "rail", "plane")]
    return {(f.rule, f.device) for f in own if notes or f.severity != "note"}


def rows(files):
    return [line.split(",") for line in files["cabling.csv"].decode().splitlines()]


def save(files, table, columns=9):
    del files["topology.dot"]
    files["cabling.csv"] = "\n".join(",".join(row[:columns]) for row in table).encode()
    return files


def small():
    files = built("gb200-4rail", "sonic")
    return files, rows(files)


def change(files, device, table, key, **fields):
    edit_tree(files, f"switches/{device}/config_db.json", lambda t: t[table].setdefault(key, {}).update(fields))


@pytest.mark.parametrize("nos", ["sonic", "cumulus"])
@pytest.mark.parametrize(
    ("design", "gpus", "keys"),
    [
        ("hgx-8rail", 16, {}),
        ("hgx-8rail", 136, {}),
        ("gb300-flat", 72, {}),
        ("b300-dual-plane", 16, {}),
        ("gb200-4rail", 72, {"topology": {"rails": 18}}),
        ("gb200-4rail", 72, {"topology": {"rails": 2}, "grow_to": 144}),
    ],
)
def test_builds_are_clean(design, gpus, keys, nos):
    files = built(design, nos, gpus, **keys)
    assert not found(files, expected(design, nos, gpus, **keys))
    assert not found(save(files, rows(files), 4))


@pytest.mark.parametrize(
    ("rule", "table", "fields"),
    [
        ("link/down", "PORT", {"admin_status": "down"}),
        ("link/speed", "PORT", {"speed": "200000"}),
        ("link/fec", "PORT", {"fec": "none"}),
        ("link/autoneg", "PORT", {"autoneg": "on"}),
        ("link/mtu", "PORT", {"mtu": "9000"}),
        ("link/lane-used-twice", "PORT", {"lanes": "0,1,2,3"}),
        ("link/vrf", "INTERFACE", {"vrf_name": "VrfRed"}),
        ("link/neighbor", "DEVICE_NEIGHBOR", {"name": "elsewhere"}),
    ],
)
def test_one_end_changed(rule, table, fields):
    files, plan = small()
    change(files, plan[-1][0], table, plan[-1][1], **fields)
    assert found(files) == {(rule, plan[-1][0])}


def test_port_neither_routed_nor_bridged():
    files, plan = small()
    edit_tree(files, f"switches/{plan[-1][0]}/*.json", lambda tree: tree["INTERFACE"].pop(plan[-1][1]))
    assert found(files) == {("link/mode", plan[-1][0])}


def test_link_shut_at_both_ends_is_a_note():
    files, plan = small()
    a, a_port, b, b_port = plan[-1][:4]
    change(files, a, "PORT", a_port, admin_status="down")
    change(files, b, "PORT", b_port, admin_status="down")
    assert not found(files)
    assert found(files, notes=True) == {("link/out-of-service", b), ("link/uneven-uplinks", a)}
    assert found(files, expected("gb200-4rail", "sonic")) == {("link/intent", b)}


def test_changed_address_blames_the_leaf():
    files, plan = small()
    leaf, port = plan[1][2:4]

    def move(tree):
        del tree["INTERFACE"][next(key for key in tree["INTERFACE"] if key.startswith(f"{port}|"))]
        tree["INTERFACE"][f"{port}|192.0.2.1/31"] = {}

    assert found(edit_tree(files, f"switches/{leaf}/*.json", move)) == {("link/subnet", leaf)}


def test_shared_loopback():
    files, _ = small()
    edit_tree(files, LEAF, lambda tree: tree["LOOPBACK_INTERFACE"].update({"Loopback0|192.0.2.1/32": {}}))
    assert {rule for rule, _ in found(files)} == {"link/address-used-twice"}
    assert len(found(files)) == len(matching(files, LEAF))


def test_link_files():
    files, plan = small()
    assert found(save(dict(files), plan[:-1])) == {("link/unlisted", plan[-1][0])}
    assert found(save(dict(files), [*plan, plan[1][:2] + plan[2][2:]])) == {("link/port-used-twice", plan[1][0])}
    assert ("link/missing-port", plan[1][2]) in found(
        save(dict(files), [*plan, ["x", "e1", plan[1][2], "Ethernet999"]])
    )
    edit(files, "topology.dot", f'"{plan[1][0]}":"{plan[1][1]}"', f'"{plan[1][0]}":"other"')
    assert found(files) == {("link/miscabled", plan[1][2])}


def test_lost_line_between_unnumbered_ports():
    files = built("gb200-4rail", "cumulus")
    plan = rows(files)
    assert found(save(files, plan[:-1])) == {("link/uncabled", plan[-1][0]), ("link/uncabled", plan[-1][2])}


def test_link_between_leaves():
    files, plan = small()
    other = next(row for row in reversed(plan) if row[0] != plan[-1][0])
    plan.remove(other)
    plan[-1][2:4] = other[:2]
    assert found(save(files, plan)) >= {("link/tier", plan[-1][0])}


@pytest.mark.parametrize("columns", [4, 9])
@pytest.mark.parametrize(
    ("design", "other", "rule"),
    [("gb200-4rail", "r1_p0", "rail/wrong-leaf"), ("b300-dual-plane", "r0_p1", "plane/wrong-plane")],
)
def test_swapped_nics_blame_their_host(design, other, rule, columns):
    files = built(design, "sonic" if columns == 4 else "cumulus")
    plan = rows(files)
    second = next(row for row in plan if row[0] == plan[1][0] and row[1].endswith(other))
    plan[1][2:4], second[2:4] = second[2:4], plan[1][2:4]
    assert found(save(files, plan, columns)) == {(rule, plan[1][0])}


@pytest.mark.parametrize("nos", SYSTEMS)
def test_uplinks_swapped_between_planes(nos):
    files = built("b300-dual-plane", nos)
    plan = rows(files)
    one, other = (next(row for row in plan if "leaf" in row[0] and row[5] == plane) for plane in "01")
    one[2:4], other[2:4] = other[2:4], one[2:4]
    assert found(save(files, plan, 4)) == {("plane/joined", one[0]), ("plane/joined", other[0])}


def test_shape_against_what_is_expected():
    files = built("hgx-8rail", "sonic", 16)
    assert found(files, notes=True) == {("rail/rail-only", None)}
    assert found(files, rail_only=False, planes=2) == {("rail/intent", None), ("plane/intent", None)}
    assert ("plane/shared-card", None) in found(built("b300-dual-plane", "sonic"), notes=True)


def test_leaf_without_uplinks():
    files, plan = small()
    for row in (row for row in plan if row[0] == plan[-1][0]):
        row[0] = ""
    kept = {path: content for path, content in files.items() if "/" not in path}
    leaf = rows(files)[-1][0]
    assert found(save(kept, [row for row in plan if row[0]])) == {("rail/cut-off", leaf)}


def test_host_with_a_link_less():
    files, plan = small()
    kept = {path: content for path, content in files.items() if "/" not in path}
    assert found(save(kept, [plan[0], *plan[2:]]), notes=True) == {("rail/missing-nic", plan[1][0])}


def exchange(files, host, one, other):
    path = f"hosts/{host}/nic-names.rules"
    files[path] = files[path].replace(one, b"\1").replace(other, one).replace(b"\1", other)
    return files


def test_pci_order():
    files = built("hgx-8rail", "sonic", 24)
    host = rows(files)[1][0]
    assert found(exchange(files, host, b"_r0_p0", b"_r1_p0")) == {("rail/pci-order", host)}


def test_planes_in_another_pci_order():
    files = built("b300-dual-plane", "cumulus", 16, hosts={"profile": "oracle-b300"}, topology={"cross_plane": False})
    assert not found(files)
    assert found(exchange(files, "test-host0001", b"_r2_p0", b"_r2_p1")) == {("plane/pci-order", "test-host0001")}


@pytest.mark.parametrize("nos", SYSTEMS)
def test_rails_joined_by_swapped_uplinks(nos):
    files = built("gb200-4rail", nos, grow_to=288, topology={"cross_rail": False})
    assert not found(files)
    plan = rows(files)
    one, other = (next(row for row in plan if "leaf" in row[0] and row[0].endswith(rail)) for rail in ("r0", "r1"))
    one[2:4], other[2:4] = other[2:4], one[2:4]
    assert found(save(files, plan)) == {("rail/joined", one[0]), ("rail/joined", other[0])}


@pytest.mark.parametrize("nos", SYSTEMS)
def test_one_card_on_two_isolated_rails(nos):
    files = edit(built("hgx-8rail", nos, 16), "hosts/*/nic-names.rules", "0000:40:00.0", "0000:18:00.1")
    assert found(files) == {("rail/shared-card", "test-host0000"), ("rail/shared-card", "test-host0001")}
    assert not found(files, rail_only=False) - {("rail/intent", None)}


@pytest.mark.parametrize(
    ("rule", "change"),
    [
        ("link/down", lambda port: port.setdefault("link", {}).update(state={"down": {}})),
        ("link/speed", lambda port: port.setdefault("link", {}).update(speed="200G")),
        ("link/fec", lambda port: port.setdefault("link", {}).update(fec="off")),
        ("link/mtu", lambda port: port.setdefault("link", {}).update(mtu=9000)),
        ("link/vrf", lambda port: port.update(vrf="red")),
        ("link/mode", lambda port: port.update(bridge={"domain": {"br_default": {"access": 10}}})),
        ("link/neighbor", lambda port: port.update(description="test-leaf-p0-g00-r0 swp1s0")),
    ],
)
def test_one_end_changed_on_cumulus(rule, change):
    files = built("gb200-4rail", "cumulus")
    leaf, port = rows(files)[-1][:2]

    def override(tree):
        change(tree["interface"].setdefault(port, {}))

    assert found(edit_tree(files, f"switches/{leaf}/startup.yaml", override)) == {(rule, leaf)}


def test_spare_port_left_up():
    files, plan = small()
    change(files, plan[1][2], "PORT", "Ethernet248", admin_status="up")
    assert found(files) == {("link/uncabled", plan[1][2])}


def with_lldp(files, plan, named=True):
    """What each leaf hears, in NVUE's JSON. A host that is not `named` gives its MAC address as its port."""
    for leaf in {row[2] for row in plan[1:] if "host" in row[0]}:
        heard = {row[3]: (row[0], row[1] if named else "00:00:5e:00:53:01") for row in plan if row[2] == leaf}
        tree = {port: {"lldp": {"neighbor": {far: {"port": {"name": name}}}}} for port, (far, name) in heard.items()}
        files[f"saved/{leaf}-lldp.json"] = json.dumps(tree).encode()
    return files


@pytest.mark.parametrize("nos", SYSTEMS)
def test_lldp_shows_swapped_cables(nos):
    files = built("hgx-8rail", nos, 24)
    plan = rows(files)
    assert not found(with_lldp(dict(files), plan))
    planned, other = plan[1][2:4], next(row for row in plan[2:] if row[0] == plan[1][0])
    plan[1][2:4], other[2:4] = other[2:4], planned
    [finding] = [f for f in lint(with_lldp(dict(files), plan)).findings if f.severity != "note"]
    assert (finding.rule, finding.device) == ("rail/wrong-leaf", plan[1][0])
    assert finding.file.endswith("lldp.json") and finding.hint.endswith("as cabling.csv has it")
    assert "link/miscabled" in {skip.rule for skip in lint(with_lldp(files, plan, named=False)).skipped}


@pytest.mark.parametrize("nos", SYSTEMS)
def test_two_hosts_swapped_on_one_leaf(nos):
    files = built("hgx-8rail", nos, 24)
    plan = rows(files)
    plan[1][3], plan[2][3] = plan[2][3], plan[1][3]
    assert found(with_lldp(dict(files), plan, named=False)) == {("link/miscabled", plan[1][2])}
    [finding] = [f for f in lint(save(files, plan)).findings if f.severity != "note"]
    assert finding.rule == "link/subnet" and "swapped" in finding.hint


@pytest.mark.parametrize("nos", SYSTEMS)
def test_scope_from_the_configuration_file(nos, tmp_path):
    files = built("hgx-8rail", nos, 24)
    host, nic, leaf, port = rows(files)[1][:4]
    edit(files, f"hosts/{host}/netplan.yaml", "[10.160.0.0/31]", "[10.160.0.0/30]")

    def faults(*out_of_scope):
        (tmp_path / "config.yaml").write_text(json.dumps({"out_of_scope": ["unused", *out_of_scope]}))
        report = api.check_files(files, config=tmp_path / "config.yaml")
        return {finding.rule for finding in report.findings if finding.severity != "note"}

    assert faults() == {"link/subnet"}
    assert faults(host) == faults(f"{leaf}:{port}") == faults(f"{host}:{nic}") == faults(leaf) == set()


def test_switches_keep_the_order_of_their_files():
    """It decides the order of findings, and whom a skip names, so no set may decide it."""
    files = built()
    for kept in (files, {path: text for path, text in files.items() if "spine" not in path}):
        fabric = subject(kept)
        assert list(fabric.topology.ports) == list(fabric.network.switches)
        assert list(fabric.topology.island)[: len(fabric.network.switches)] == list(fabric.network.switches)
