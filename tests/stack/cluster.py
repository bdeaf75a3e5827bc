"""Runs the pods of rendered manifests as processes, as far as that goes without containers.

Each gets its manifest's command and variables, and only its image's packages. Only what a cluster
would give it is replaced: its volumes, its DNS server, and its address, which is on loopback.
"""

import re
import secrets
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import grpc
import httpx
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from prometheus_client.parser import text_string_to_metric_families

from scoti.captioning.triton.wheel import server_command
from scoti.client import Client
from scoti.models.version import STARTER, ModelVersion
from scoti.settings import Settings
from tests.stack.certificates import write_certificate
from tests.stack.manifests import containers, port_number
from tests.stack.names import NameServer
from tests.stack.programs import INSTALLED, ROOT, Process

ADMIN_PASSWORD = "a password for tests"


class Cluster(ExitStack):
    """`pods[name]` has a workload's pods, in the order in which they were made."""

    def __init__(self, manifests, folder, postgres, s3):
        super().__init__()
        self.manifests, self.folder = manifests, folder
        self.names = self.enter_context(NameServer())
        self.certificates = write_certificate(folder, manifests.named("Service"))
        self.secret = {
            "token": secrets.token_hex(16),
            "admin-password": ADMIN_PASSWORD,
            "database-password": "not asked for",
            "store-key-id": s3.environment["AWS_ACCESS_KEY_ID"],
            "store-secret-key": s3.environment["AWS_SECRET_ACCESS_KEY"],
        }
        self.pods = defaultdict(list)
        network = f"127.{1 + secrets.randbelow(250)}.{secrets.randbelow(256)}"
        self._free_addresses = (f"{network}.{host}" for host in range(1, 255))
        self.store_url = s3.new_store()
        self._outside = {
            "postgresql://scoti@postgres:5432/scoti": postgres.new_database(),
            "http://seaweedfs:8333": s3.environment["AWS_ENDPOINT_URL"],
            "s3://scoti": self.store_url,
        }

    def new_pod(self, name):
        pod = Pod(self, name, next(self._free_addresses))
        self.pods[name].append(pod)
        return pod

    def start(self, *names):
        """One more pod of each, all at once and in no order, as after `kubectl apply`."""
        with ThreadPoolExecutor(len(names)) as pool:
            return list(pool.map(Pod.start, list(map(self.new_pod, names))))

    def resolve(self, value):
        if value.startswith("dns:///"):
            return self.names.target(value.removeprefix("dns:///"))
        return self._outside.get(value, value)

    def client_environment(self):
        """What a mission system inside the cluster would be given."""
        web = self.pods["web"][0]
        variables = web.environment(containers(web.template)[0]).items()
        wanted = {name: value for name, value in variables if re.search("ADDRESS|AUTHORITY", name)}
        return wanted | {"SCOTI_TOKEN": self.secret["token"]}

    def client(self):
        variables = self.client_environment().items()
        options = {name.removeprefix("SCOTI_").lower(): value for name, value in variables}
        return self.enter_context(Client(settings=Settings(**options)))


class Pod:
    def __init__(self, cluster, name, ip):
        self.name, self.ip = name, ip
        self.template = template = cluster.manifests.pods()[name]
        self._cluster = cluster
        self._folder = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=cluster.folder))
        self.volumes = {
            volume["name"]: cluster.certificates
            if "secret" in volume
            else Path(tempfile.mkdtemp(dir=self._folder))
            for volume in template["spec"]["volumes"]
        }
        self.processes = {}

    def address(self, port):
        return f"{self.ip}:{port_number(self.template, port)}"

    def start(self, **given):
        """Starts the containers in the kubelet's order, and waits until the pod is ready."""
        for container in self.template["spec"].get("initContainers", ()):
            process = self._run(container, given)
            if container.get("restartPolicy") != "Always":
                assert process.wait() == 0, process.last_words()
        [container] = self.template["spec"]["containers"]
        self.main = self._run(container, given)
        for kind in ("startupProbe", "readinessProbe", "livenessProbe"):
            if probe := container.get(kind):
                self.main.wait_until(lambda p=probe: self._passes(p), f"{self.name}: {kind} passes")
        self._cluster.names.addresses[self.name].add(self.ip)
        return self

    def stop(self):
        """As on deletion, though without the pause that lets DNS forget it. Gives the status."""
        self._cluster.names.addresses[self.name].discard(self.ip)
        return self.main.stop()

    def kill(self):
        """As when it runs out of memory, and DNS still names it."""
        for process in self.processes.values():
            process.kill()

    def environment(self, container):
        variables = self._cluster.manifests.environment(container, {"scoti": self._cluster.secret})
        return {name: self._placed(value, container) for name, value in variables.items()}

    def metric(self, name, **labels):
        page = httpx.get(f"http://{self.address('metrics')}/metrics", trust_env=False, timeout=60)
        return sum(
            sample.value
            for family in text_string_to_metric_families(page.text)
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        )

    def _placed(self, text, container):
        for mount in container.get("volumeMounts", ()):
            folder = str(self.volumes[mount["name"]])
            text, found = re.subn(rf"(?:^|(?<==)){mount['mountPath']}\b", folder, text)
            if found:
                return text
        return self._cluster.resolve(text.replace("0.0.0.0", self.ip))

    def _run(self, container, given):
        words = [*container["command"], *container.get("args", ())]
        for name, value in given.items():
            words = [word.replace(f"$({name})", value) for word in words]
        command, variables = _image(container["image"], words[0])
        scratch = str(self.volumes["scratch"])
        process = Process(
            [*command, *(self._placed(word, container) for word in words[1:])],
            self._folder / f"{container['name']}.log",
            env={"HOME": scratch, "TMPDIR": scratch} | variables | self.environment(container),
            cwd=self._folder,
        )
        self.processes[container["name"]] = self._cluster.enter_context(process)
        return process

    def _passes(self, probe):
        """A kubelet sends no token, checks no certificate, and speaks gRPC without TLS."""
        try:
            if check := probe.get("grpc"):
                with grpc.insecure_channel(self.address(check["port"])) as channel:
                    request = HealthCheckRequest(service=check.get("service", ""))
                    status = HealthStub(channel).Check(request, timeout=5).status
                return status == HealthCheckResponse.SERVING
            get = probe["httpGet"]
            url = f"{get.get('scheme', 'HTTP').lower()}://{self.address(get['port'])}{get['path']}"
            return httpx.get(url, verify=False, trust_env=False).status_code < 400
        except (grpc.RpcError, httpx.TransportError):
            return False


def image_python(name):
    python = INSTALLED / "images" / name / "bin" / "python"
    assert python.exists(), "Run .ci/install-stack."
    return python


def _image(image, executable):
    """What stands for the image's executable, and the variables that the image sets."""
    name = image.rpartition("/")[2].partition(":")[0]
    if name == executable == "tritonserver":
        return server_command()
    assert executable == "scoti"
    variables = {"PYTHONPATH": str(ROOT / "services"), "HF_HUB_OFFLINE": "1"}
    if name == "scoti-torch":
        variables["SCOTI_ENCODER_FOLDER"] = _encoder_folder()
    return [image_python(name), "-m", "scoti"], variables


@cache
def _encoder_folder():
    return str(ModelVersion.open(STARTER).encoder_weights().file.parent)
