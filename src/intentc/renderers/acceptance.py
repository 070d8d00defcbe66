"""acceptance.sh. The operator names the hosts, so it holds only what is the same on all of them."""

from intentc.fabric.model import Fabric
from intentc.renderers.jinja import template


def render(fabric: Fabric) -> bytes:
    gpus = fabric.hosts[0].profile.gpus
    whole = max(fabric.hosts, key=lambda host: len(host.ports))
    lamed = [host.name for host in fabric.hosts if len(host.ports) < gpus * fabric.planes]
    text = template("acceptance/acceptance.sh").render(
        fabric=fabric,
        qos=fabric.qos,
        gpus=gpus,
        netdevs=[port.name for port in whole.ports],
        rdmas=[port.rdma_name for port in whole.ports],
        nics=[port.nic for port in whole.ports],
        lamed=lamed,
        management=whole.profile.management_interface,
    )
    return text.encode()
