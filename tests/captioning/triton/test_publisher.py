import pytest
from google.protobuf import text_format
from tritonclient.grpc.model_config_pb2 import ModelConfig, ModelInstanceGroup

from scoti.captioning.settings import CaptioningSettings
from scoti.captioning.triton.publisher import Publisher
from scoti.errors import BadInput
from scoti.storage.model_store import ModelStore
from scoti.storage.store import open_store


@pytest.fixture
def publisher(settings, tmp_path):
    store = open_store(settings)
    models = ModelStore(store, tmp_path / "cache")
    return lambda **options: Publisher(store, models, tmp_path, CaptioningSettings(**options))


@pytest.mark.slow
def test_the_starter_is_published_for_a_gpu_from_a_machine_with_none(publisher, pytestconfig):
    for_gpu = publisher(device="cuda", triton_instances=3)
    for_gpu.synchronise()
    [model] = for_gpu.repository.iterdir()
    gpu = text_format.Parse((model / "config.pbtxt").read_text(), ModelConfig())
    cpu_file = pytestconfig.rootpath / "triton_models" / "cpu" / "config.pbtxt"
    cpu = text_format.Parse(cpu_file.read_text(), ModelConfig())
    assert list(gpu.instance_group) == [ModelInstanceGroup(kind="KIND_GPU", count=3)]
    assert (gpu.input, gpu.output) == (cpu.input, cpu.output)
    # The encoder's 22 million weights travel with it.
    assert (model / "1" / "model.pt").stat().st_size > 40_000_000


def test_a_mistyped_configuration_is_refused_by_name(publisher, tmp_path):
    (tmp_path / "mine.pbtxt").write_text("max_batch_sise: 8")
    with pytest.raises(BadInput, match=r"mine\.pbtxt.*max_batch_sise"):
        publisher(triton_config=tmp_path / "mine.pbtxt")
