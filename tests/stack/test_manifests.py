import json
import re
import secrets
import subprocess
from urllib.parse import urlsplit

import pytest

from scoti.hosting import SERVICES
from tests.stack.certificates import write_certificate
from tests.stack.manifests import K8S, containers, port_number, render
from tests.stack.programs import ROOT, Process, free_port, program

pytestmark = pytest.mark.stack

OVERLAYS = sorted(folder.name for folder in (K8S / "overlays").iterdir())
OPTIONAL = ("triton-queue", "add-images", "tls")
MANUAL = (ROOT / "docs" / "operations.md").read_text()
# The operator makes these, so they count as there only if the manual says how.
SECRETS = {"scoti": dict.fromkeys(re.findall(r"--from-literal=([\w-]+)=", MANUAL), "")}


@pytest.fixture(
    scope="module",
    params=[*((name, ()) for name in OVERLAYS), ("small", OPTIONAL)],
    ids=lambda choice: "+".join([choice[0], *choice[1]]),
)
def manifests(request, tmp_path_factory):
    return render(*request.param, scratch=tmp_path_factory.mktemp("overlay"))


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    """Talks to a real API server, in which the namespace of the manifests exists."""
    folder = write_certificate(tmp_path_factory.mktemp("kubernetes"))
    token, port = secrets.token_hex(16), free_port()
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    etcd = f"""--data-dir=etcd --unsafe-no-fsync --initial-cluster=default={peers}
        --listen-client-urls={clients} --advertise-client-urls={clients}
        --listen-peer-urls={peers} --initial-advertise-peer-urls={peers}"""
    server = f"""--etcd-servers={clients} --bind-address=127.0.0.1 --advertise-address=127.0.0.1
        --secure-port={port} --endpoint-reconciler-type=none --token-auth-file=tokens.csv
        --tls-cert-file=tls.crt --tls-private-key-file=tls.key --service-account-issuer=test
        --service-account-key-file=tls.key --service-account-signing-key-file=tls.key
        --service-cluster-ip-range=10.96.0.0/24"""
    client = f"""--kubeconfig=/dev/null --server=https://127.0.0.1:{port} --token={token}
        --certificate-authority=ca.crt --cache-dir=cache --warnings-as-errors"""

    def run(command, objects=()):
        return subprocess.run(
            [program("kubectl"), *client.split(), *command.split()],
            input=json.dumps({"apiVersion": "v1", "kind": "List", "items": list(objects)}),
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )

    with (
        Process([program("etcd"), *etcd.split()], folder / "etcd.log", cwd=folder),
        Process([program("kube-apiserver"), *server.split()], folder / "log", cwd=folder) as api,
    ):
        api.wait_until(lambda: run("get --raw /readyz").returncode == 0, "the API server is ready")
        run(f"apply -f {K8S}/base/namespace.yaml").check_returncode()
        yield run


def selects(selector, pod):
    return selector.get("matchLabels", {}).items() <= pod["metadata"]["labels"].items()


def test_the_api_server_accepts_it_at_the_restricted_level(kubectl, manifests):
    applied = kubectl("apply --dry-run=server --validate=strict -f -", manifests.objects)
    assert applied.returncode == 0, applied.stderr
    assert len(applied.stdout.splitlines()) == len(manifests.objects)


def test_the_api_server_would_object_to_a_pod_that_may_run_as_root(kubectl, tmp_path):
    archive = render("small", scratch=tmp_path).named("Deployment")["archive"]
    del archive["spec"]["template"]["spec"]["securityContext"]["runAsNonRoot"]
    applied = kubectl("apply --dry-run=server -f -", [archive])
    assert applied.returncode != 0
    assert "runAsNonRoot" in applied.stderr


def test_every_service_has_a_deployment(manifests):
    assert set(manifests.named("Deployment")) == {*SERVICES, "triton", "web"}


def test_every_variable_volume_and_probe_resolves(manifests):
    stateful = manifests.named("StatefulSet")
    for name, pod in manifests.pods().items():
        volumes = pod["spec"]["volumes"]
        claims = stateful[name]["spec"]["volumeClaimTemplates"] if name in stateful else []
        known = {volume["name"] for volume in volumes} | {c["metadata"]["name"] for c in claims}
        for container in containers(pod):
            manifests.environment(container, SECRETS)
            assert {mount["name"] for mount in container.get("volumeMounts", ())} <= known
            assert {"cpu", "memory"} <= container["resources"]["requests"].keys()
            for probe in (value for key, value in container.items() if key.endswith("Probe")):
                if target := probe.get("grpc") or probe.get("httpGet"):
                    assert port_number(pod, target["port"])
        for volume in volumes:
            secret = volume.get("secret", {}).get("secretName")
            claim = volume.get("persistentVolumeClaim", {}).get("claimName")
            if (outside := secret or claim) and claim not in manifests.named(
                "PersistentVolumeClaim"
            ):
                assert f"`{outside}`" in MANUAL


def test_every_selector_and_target_finds_its_pods(manifests):
    pods, services = manifests.pods(), manifests.named("Service")

    def selected(selector):
        return [name for name, pod in pods.items() if selects(selector, pod)]

    for name, service in services.items():
        assert selected({"matchLabels": service["spec"]["selector"]}) == [name]
        for port in service["spec"]["ports"]:
            # A headless Service forwards nothing, so its port must be the pod's own.
            assert port_number(pods[name], port["targetPort"]) == port["port"]
    for name, budget in manifests.named("PodDisruptionBudget").items():
        assert selected(budget["spec"]["selector"]) == [name]
    for name, scaler in manifests.named("HorizontalPodAutoscaler").items():
        assert scaler["spec"]["scaleTargetRef"]["name"] == name
        assert "replicas" not in manifests.named("Deployment")[name]["spec"]
        measured = scaler["spec"]["metrics"][0]["containerResource"]["container"]
        assert measured in [container["name"] for container in containers(pods[name])]
    for stateful in manifests.named("StatefulSet").values():
        assert stateful["spec"]["serviceName"] in services
    for policy in manifests.named("NetworkPolicy").values():
        assert selected(policy["spec"]["podSelector"])
    for ingress in manifests.named("Ingress").values():
        assert f"`{ingress['spec']['tls'][0]['secretName']}`" in MANUAL
        for path in ingress["spec"]["rules"][0]["http"]["paths"]:
            backend = path["backend"]["service"]
            [port] = services[backend["name"]]["spec"]["ports"]
            assert port["name"] == backend["port"]["name"]


def test_every_address_is_a_service_that_the_network_policies_let_through(manifests):
    pods, services = manifests.pods(), manifests.named("Service")
    policies = [policy["spec"] for policy in manifests.named("NetworkPolicy").values()]

    def allowed(pod, direction, other, port):
        """`other` is a pod, or None for a host outside the cluster."""
        return any(
            selects(peer["podSelector"], other) if other and "podSelector" in peer
            else not other and "ipBlock" in peer
            for policy in policies
            if selects(policy["podSelector"], pod)
            for rule in policy.get(direction, ())
            if port in [entry["port"] for entry in rule.get("ports", [{"port": port}])]
            for peer in rule.get("from") or rule["to"]
        )  # fmt: skip

    for name, pod in pods.items():
        for container in containers(pod):
            for variable, value in manifests.environment(container, SECRETS).items():
                if not variable.endswith(("_ADDRESS", "DATABASE_URL", "ENDPOINT_URL")):
                    continue
                url = urlsplit(value.replace(":///", "://"))
                host, port = url.hostname, url.port or 443
                assert allowed(pod, "egress", pods.get(host), port), f"{name} to {host}"
                if "." not in host:
                    assert services[host]["spec"]["ports"][0]["port"] == port
                    assert allowed(pods[host], "ingress", pod, port), f"{host} from {name}"
                if url.scheme == "dns":
                    assert services[host]["spec"]["clusterIP"] == "None"
    assert not allowed(pods["triton"], "ingress", pods["web"], 8001)
    assert not allowed(pods["web"], "egress", None, 443)


def test_it_says_how_traffic_is_protected_or_no_service_would_start(manifests):
    [container] = containers(manifests.pods()["web"])
    variables = manifests.environment(container, SECRETS)
    assert variables.keys() & {"SCOTI_TLS_CERTIFICATE", "SCOTI_TLS_BY_PROXY"}


def test_the_job_has_as_many_shards_as_completions(tmp_path):
    job = render("small", ["add-images"], scratch=tmp_path).named("Job")["add-images"]["spec"]
    [container] = job["template"]["spec"]["containers"]
    assert container["command"][-1] == f"$(JOB_COMPLETION_INDEX)/{job['completions']}"
