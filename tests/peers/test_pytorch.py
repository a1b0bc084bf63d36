"""Our networks against their PyTorch twins."""

import json
import subprocess
import sys

import pytest
import safetensors.torch
import torch
from harness import BUILD, ROOT, nas
from torch import nn

sys.path.insert(0, str(ROOT / "peers"))
from torch_network import Residual, build_network, load_network


class Masked(nn.Module):
    """Dropout with our mask, which lies as NHWC."""

    def __init__(self, rate):
        super().__init__()
        self.rate, self.mask = rate, None

    def forward(self, x):
        mask = self.mask.reshape(x.shape) if x.dim() == 2 else nchw(self.mask, x.shape[2:])
        return x * mask.reshape(x.shape) / (1 - self.rate)


class FlattenAsNhwc(nn.Module):
    def forward(self, x):
        return x.permute(0, 2, 3, 1).flatten(1) if x.dim() == 4 else x


def nchw(values, size):
    return values.reshape(4, *size, -1).permute(0, 3, 1, 2)


def in_our_order(network):
    for module in network:
        yield from (
            [*module.shortcut.modules(), *module.body.modules()] if isinstance(module, Residual) else module.modules()
        )


def twin_of(path, model_path):
    network, spec = load_network(path)
    for index, module in enumerate(network):
        if isinstance(module, nn.Dropout | nn.Flatten):
            network[index] = Masked(module.p) if isinstance(module, nn.Dropout) else FlattenAsNhwc()
    tensors = safetensors.torch.load_file(model_path)
    ops = sorted({tuple(map(int, name.split(".")[1:3])) for name in tensors})
    modules = [module for module in in_our_order(network) if hasattr(module, "weight")]
    for (layer, op), module in zip(ops, modules, strict=True):
        prefix = f"layers.{layer}.{op}."
        module.load_state_dict(
            {
                name.removeprefix(prefix): tensor.permute(0, 3, 1, 2) if tensor.dim() == 4 else tensor
                for name, tensor in tensors.items()
                if name.startswith(prefix)
            }
        )
    return network.double(), spec


def optimizers_of(network, kind):
    if kind == "adamw":
        return [torch.optim.AdamW(network.parameters(), weight_decay=0.05)]
    filters = [module.weight for module in network.modules() if isinstance(module, nn.Conv2d) and module.groups == 1]
    others = [tensor for tensor in network.parameters() if not any(tensor is weights for weights in filters)]
    groups = [
        {"params": [tensor for tensor in others if tensor.ndim > 1], "weight_decay": 0.05},
        {"params": [tensor for tensor in others if tensor.ndim == 1], "weight_decay": 0},
    ]
    # PyTorch's Muon takes only matrices. These share their values and gradients with the filters.
    matrices = []
    for weights in filters:
        weights.data = weights.data.contiguous()
        weights.grad = torch.zeros_like(weights)
        matrices.append(weights.data.view(len(weights), -1))
        matrices[-1].grad = weights.grad.view(len(weights), -1)
    muon = torch.optim.Muon(matrices, weight_decay=0.05, momentum=0.9, ns_steps=3, adjust_lr_fn="match_rms_adamw")
    return [torch.optim.AdamW(groups), muon]


@pytest.mark.parametrize(
    ("name", "kind"),
    [(name, "adamw") for name in ("paper", "lenet", "odd", "resnet8", "separable")]
    + [(name, "muon") for name in ("small", "inverted")],
)
def test_parameters_and_ten_losses_match(name, kind, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.Tensor, "bfloat16", torch.Tensor.clone)  # Muon would round to it
    path = ROOT / "networks" / f"{name}.json"
    subprocess.run([BUILD / "tests" / "ten_steps", path, tmp_path, kind], check=True)
    network, spec = twin_of(path, tmp_path / "model.safetensors")
    ours = json.loads(nas("decode", "--json", "--architecture", path).stdout)
    assert ours["parameters"] == sum(tensor.numel() for tensor in network.parameters())

    optimizers = optimizers_of(network, kind)
    schedules = [
        torch.optim.lr_scheduler.OneCycleLR(
            optimizer, 1e-3, total_steps=10, pct_start=0.2, anneal_strategy="linear", cycle_momentum=False
        )
        for optimizer in optimizers
    ]
    steps = json.loads((tmp_path / "steps.json").read_text())
    assert len(steps) == 10
    for step in steps:
        for module, mask in zip(
            [module for module in network if isinstance(module, Masked)], step["masks"], strict=True
        ):
            module.mask = torch.tensor(mask)
        logits = network(nchw(torch.tensor(step["inputs"], dtype=torch.float64), spec["input"][:2]))
        loss = nn.functional.cross_entropy(logits, torch.tensor(step["labels"]), label_smoothing=0.1)
        assert step["reference"] == pytest.approx(loss.item(), rel=1e-5)
        assert step["cpu"] == pytest.approx(loss.item(), rel=5e-3)
        network.zero_grad(set_to_none=False)
        loss.backward()
        for stepper in (*optimizers, *schedules):
            stepper.step()


@pytest.mark.parametrize("channels", [1, 3, 8, 16])
def test_a_strided_shortcut_has_the_right_gradient_with_channels_last(channels):
    torch.manual_seed(1)
    layers = [{"type": "residual", "filters": 8, "stride": 2}]
    network = build_network({"input": [31, 32, channels], "classes": 2, "layers": layers})
    shortcut, x = network[0].shortcut.to(memory_format=torch.channels_last), torch.rand(32, channels, 31, 32)
    shortcut(x.contiguous(memory_format=torch.channels_last)).sum().backward()
    torch.testing.assert_close(
        shortcut.weight.grad[:, :, 0, 0], x[:, :, ::2, ::2].sum((0, 2, 3)).expand(8, -1), rtol=1e-4, atol=0
    )
