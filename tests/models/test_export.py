import pytest
import torch

from scoti.errors import BadInput
from scoti.models.encoders import FOLDER_VARIABLE
from scoti.models.export import export_module, load_exported, load_module


def test_the_outputs_keep_to_the_contract(starter, outputs):
    tokens, probabilities, embedding, attention, familiarity = outputs
    assert [tuple(output.shape) for output in outputs] == [
        (20, 20),
        (20, len(starter.terms)),
        (20, starter.embedding_size),
        (20, 20, 14 * 14),
        (20,),
    ]
    assert [output.dtype for output in outputs] == [torch.int64] + 4 * [torch.float32]
    assert probabilities.min() >= 0 and probabilities.max() <= 1 and familiarity.max() <= 1
    torch.testing.assert_close(embedding.norm(dim=1), torch.ones(20))
    torch.testing.assert_close(attention.sum(2), (tokens != 0).float())


def test_an_images_result_does_not_depend_on_its_batch(module, pixels, outputs):
    for rows in ([7], [12, 7, 0]):
        for alone, together in zip(module(pixels[rows]), outputs, strict=True):
            torch.testing.assert_close(alone, together[rows], atol=1e-4, rtol=0)


def test_an_exported_file_in_full_precision_agrees(starter, pixels, outputs, tmp_path):
    export_module(starter, tmp_path / "model.pt", precision="fp32")
    _, probabilities, embedding, _, _ = load_exported(tmp_path / "model.pt")(pixels[:3])
    assert (probabilities - outputs[1][:3]).abs().max() < 0.1
    assert (embedding * outputs[2][:3]).sum(1).min() > 0.99


def test_the_cache_spares_the_encoder_and_heals_itself(
    starter, pixels, outputs, tmp_path, monkeypatch
):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path)
    load_module(starter)
    [cached] = tmp_path.rglob("*.pt")
    cached.write_bytes(cached.read_bytes()[:1000])
    load_module(starter)
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "nothing"))
    assert torch.equal(load_module(starter)(pixels[:1])[0], outputs[0][:1])


def test_a_cache_that_cannot_be_written_stops_nothing(
    starter, pixels, outputs, tmp_path, monkeypatch
):
    (tmp_path / "file").touch()
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "file")
    assert torch.equal(load_module(starter)(pixels[:1])[0], outputs[0][:1])


@pytest.mark.parametrize(
    "choice", [{"device": "cuda:99"}, {"device": "abacus"}, {"precision": "int3"}]
)
def test_a_device_or_precision_that_is_not_there_is_named(starter, choice):
    with pytest.raises(BadInput, match=next(iter(choice.values()))):
        load_module(starter, **choice)
