"""Where BNCF and HAER train: on a CUDA GPU if torch sees one, and otherwise on the CPU."""

import torch

from shared.packing import Floats


def fastest_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def as_array(tensor: torch.Tensor) -> Floats:
    return tensor.numpy(force=True)
