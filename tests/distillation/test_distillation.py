import hashlib
from dataclasses import replace

import pytest
import torch
from safetensors.torch import save_file

from distillation.images import altered, read_pixels
from distillation.student import Student
from distillation.training import distil
from scoti.models.backbone import Backbone, default_precision
from scoti.models.encoders import Adapter, find_weights


def test_targets_are_cropped_and_mirrored_with_their_image():
    torch.manual_seed(0)
    across = (torch.arange(224) + 0.5).expand(224, 224)
    pixels = (across * 0.9).expand(32, 3, 224, 224).permute(0, 2, 3, 1)
    places = (torch.arange(14) * 16 + 8.0).repeat(14)
    targets = torch.cat([torch.tensor([-1.0]), places]).expand(32, -1).unsqueeze(2)
    images, moved = altered(pixels, targets)
    shown = images[:, 112, :, 0].unflatten(1, (14, 16)).mean(2)
    asked = moved[:, 1:15, 0]
    # Only the brightness differs, by one factor for each image.
    ratios = (shown / asked)[:, 1:-1]
    assert (ratios.std(1) / ratios.mean(1)).max() < 0.01
    assert 0 < (asked[:, 0] > asked[:, -1]).sum() < 32
    assert (moved[:, 0] == -1).all()


@pytest.mark.slow
def test_the_student_nears_its_teacher_and_its_adapter_carries_that(scenes, tmp_path):
    from distillation.teachers import Teacher, targets_of

    weights, pixels = find_weights(), read_pixels([str(path) for path, _ in scenes[:8]])
    encoder = weights.encoder
    teacher = Teacher(encoder.repository, encoder.revision, "Dinov2Model", earlier_block=8)
    targets = targets_of(teacher, pixels, encoder.grid, tmp_path)
    torch.manual_seed(0)
    student = Student(weights, 4, pixels, targets)
    published, trial = student.backbone(pixels).float(), altered(pixels, targets)
    before = student(*trial).item()
    assert len(list(distil(student, pixels, targets, epochs=8))) == 8
    assert student(*trial).item() < 0.95 * before

    save_file(student.adapter(), tmp_path / "adapter")
    digest = hashlib.sha256((tmp_path / "adapter").read_bytes()).hexdigest()
    adapter = Adapter(tmp_path / "adapter", digest)
    adapted = replace(weights, encoder=replace(encoder, adapter=adapter))
    shipped = Backbone(adapted, default_precision())(pixels).float()
    trained = student.backbone(pixels).float()
    assert (shipped - trained).norm() < 0.25 * (published - trained).norm()
