import re
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file, save_file

from scoti.errors import BadInput
from scoti.models.backbone import Backbone
from scoti.models.captioner import Captioner, Heads
from scoti.models.dinov2 import Dinov2
from scoti.models.encoders import ENCODERS, find_weights

TIMM_NAMES = {
    r"embeddings\.cls_token": "cls_token",
    r"embeddings\.position_embeddings": "pos_embed",
    r"embeddings\.patch_embeddings\.projection": "patch_embed.proj",
    r"encoder\.layer": "blocks",
    r"attention\.output\.dense": "attn.proj",
    r"layer_scale(\d)\.lambda1": r"ls\1.gamma",
    r"^layernorm": "norm",
}


def timm_dinov2(file):
    import timm

    weights = {}
    for name, tensor in load_file(file).items():
        for pattern, replacement in TIMM_NAMES.items():
            name = re.sub(pattern, replacement, name)
        weights[name] = tensor
    for name in [name for name in weights if ".query." in name]:
        parts = [weights.pop(name.replace("query", part)) for part in ("query", "key", "value")]
        weights[name.replace("attention.attention.query", "attn.qkv")] = torch.cat(parts)
    del weights["embeddings.mask_token"]
    weights["pos_embed"] = timm.layers.resample_abs_pos_embed(
        weights["pos_embed"], [16, 16], antialias=False
    )
    network = timm.create_model("vit_small_patch14_dinov2", img_size=224)
    network.load_state_dict(weights)
    return network.eval()


@pytest.mark.slow
@torch.no_grad()
def test_dinov2_gives_what_timms_implementation_gives(pixels):
    weights = find_weights("dinov2-small")
    mean, spread = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
    images = ((pixels[:1] / 255 - mean) / spread).permute(0, 3, 1, 2)
    taps = timm_dinov2(weights.file).get_intermediate_layers(
        images,
        [block - 1 for block in weights.encoder.tapped],
        return_prefix_tokens=True,
        norm=True,
    )
    expected = torch.cat([torch.cat([whole, patches], 1) for patches, whole in taps], 2)
    torch.testing.assert_close(Backbone(weights, "fp32")(pixels[:1]), expected, atol=2e-3, rtol=0)


@torch.no_grad()
def test_a_larger_patch_is_read_as_that_patch_shrunk():
    weights = load_file(find_weights().file)
    published, coarse = (Dinov2(weights, grid, tapped=(1,)).patches for grid in (16, 14))
    patch = torch.rand(1, 3, 16, 16, generator=torch.Generator().manual_seed(0))
    shrunk = torch.nn.functional.interpolate(patch, 14, mode="bicubic")
    torch.testing.assert_close(coarse(patch), published(shrunk), atol=1e-4, rtol=0)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize(
    ("name", "patches", "width"), [("resnet50", 49, 2048), ("vgg19", 196, 512)]
)
def test_a_convolutional_encoder_with_random_weights_has_its_published_shape(
    name, patches, width, starter, pixels, tmp_path
):
    import timm

    with torch.device("meta"):
        shapes = timm.create_model(name).state_dict()
    weights = {key: torch.rand(t.shape) / 1000 for key, t in shapes.items() if t.numel() < 3e6}
    save_file(weights, tmp_path / "model.safetensors")
    backbone = Backbone(find_weights(name, tmp_path), "fp32")
    assert backbone(pixels[:1]).shape == (1, 1 + patches, width)
    heads = Heads(starter.manifest.model_copy(update={"encoder": name}))
    _, _, embedding, attention, _ = torch.jit.script(Captioner(backbone, heads).eval())(pixels[:1])
    assert (embedding.shape, attention.shape) == ((1, 1536), (1, 20, patches))


def test_a_file_that_holds_no_weights_is_named(tmp_path):
    (tmp_path / "model.safetensors").write_text("<html>Not found</html>")
    with pytest.raises(BadInput, match="not weights of dinov2-mars"):
        Backbone(find_weights(folder=tmp_path), "fp32")


def test_an_adapter_that_is_not_the_pinned_one_is_refused(tmp_path):
    (tmp_path / "adapter").write_bytes(b"other weights")
    with pytest.raises(BadInput, match="damaged"):
        replace(ENCODERS["dinov2-mars"].adapter, file=tmp_path / "adapter").read()


def test_an_unknown_encoder_is_refused_with_the_choices():
    with pytest.raises(BadInput, match=", ".join(ENCODERS)):
        find_weights("alexnet")
