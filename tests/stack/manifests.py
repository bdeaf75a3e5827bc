"""The objects that kustomize makes of k8s/."""

import json
import os
import subprocess

import yaml

from tests.stack.programs import ROOT, program

K8S = ROOT / "k8s"


def render(overlay, components=(), *, scratch):
    """An overlay with more components, as an operator would list them in a folder of their own."""
    folder = K8S / "overlays" / overlay
    if components:
        paths = [folder, *(K8S / "components" / name for name in components)]
        base, *added = (os.path.relpath(path, scratch) for path in paths)
        content = {"namespace": "scoti", "resources": [base], "components": added}
        (scratch / "kustomization.yaml").write_text(json.dumps(content))
        folder = scratch
    text = subprocess.check_output([program("kubectl"), "kustomize", folder])
    return Manifests(list(yaml.safe_load_all(text)))


class Manifests:
    def __init__(self, objects):
        self.objects = objects

    def named(self, *kinds):
        return {item["metadata"]["name"]: item for item in self.objects if item["kind"] in kinds}

    def pods(self):
        workloads = self.named("Deployment", "StatefulSet", "Job")
        return {name: workload["spec"]["template"] for name, workload in workloads.items()}

    def environment(self, container, secrets):
        """A container's variables. A reference that does not resolve raises KeyError."""
        maps = {name: item.get("data", {}) for name, item in self.named("ConfigMap").items()}
        variables = {}
        for source in container.get("envFrom", ()):
            variables |= maps[source["configMapRef"]["name"]]
        for variable in container.get("env", ()):
            if "value" in variable:
                variables[variable["name"]] = variable["value"]
            elif "resourceFieldRef" in variable["valueFrom"]:
                kind, resource = variable["valueFrom"]["resourceFieldRef"]["resource"].split(".")
                variables[variable["name"]] = container["resources"][kind][resource]
            else:
                [(kind, reference)] = variable["valueFrom"].items()
                holders = {"configMapKeyRef": maps, "secretKeyRef": secrets}[kind]
                variables[variable["name"]] = holders[reference["name"]][reference["key"]]
        return variables


def containers(pod):
    return [*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"]]


def port_number(pod, port):
    """The number of a port that the pod declares, given its name or number."""
    declared = [entry for container in containers(pod) for entry in container.get("ports", ())]
    [number] = [e["containerPort"] for e in declared if port in (e["name"], e["containerPort"])]
    return number
