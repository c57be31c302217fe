"""What a run on this machine would use. It downloads and writes nothing."""

import platform
import shutil
from importlib.metadata import version
from importlib.util import find_spec

import joblib
import psutil
import tensorflow as tf
from huggingface_hub import try_to_load_from_cache

from gaitkeras import __version__
from gaitkeras._support.files import cache_location
from gaitkeras.encoder.embedder import load_embedder
from gaitkeras.serving.fit_folder import LIBRARIES
from gaitkeras.training.devices import training_devices
from gaitkeras.vit.extractor import fastest_precision
from gaitkeras.vit.precision import cropped_policy, training_policy
from gaitkeras.vit.presets import BACKBONES

# Each optional extra, with the module that shows that it is installed.
EXTRAS = {"tensorboard": "tensorboard", "litert": "ai_edge_litert", "beam": "apache_beam", "simulator": "anny"}


def doctor() -> dict[str, str]:
    """Describe what a run on this machine would use, without downloading anything or making the cache.

    Returns:
        A line of text for each topic: versions, hardware, precisions, weights, the cache and the extras.

    Example:
        >>> gaitkeras.doctor()["GPU"]
        'none'
    """
    encoder, cache, precision = load_embedder(), cache_location().absolute(), fastest_precision()
    disk = next(folder for folder in (cache, *cache.parents) if folder.exists())
    return {
        "gaitkeras": f"{__version__} on Python {platform.python_version()}, {platform.system()} {platform.machine()}",
        "libraries": ", ".join(f"{name} {version(name)}" for name in LIBRARIES),
        "CPU": f"{joblib.cpu_count()} cores, {psutil.virtual_memory().available / 1e9:.1f} GB of memory free",
        "GPU": _gpus(),
        "frozen ViT": f"{precision}, or float32 if that strays on the data",
        "fine-tuning": f"{training_policy(precision)} on {', '.join(training_devices())}; "
        f"{cropped_policy()} for the silhouettes' recipe",
        **{model: _weights(entry.weights) for model, entry in BACKBONES.items()},
        "encoder": f"packaged, {encoder.fingerprint[:8]}; embeds in float32 on the CPU",
        "cache": f"{cache}, {shutil.disk_usage(disk).free / 1e9:.0f} GB free",
        "extras": ", ".join(f"{name} {'yes' if find_spec(module) else 'no'}" for name, module in EXTRAS.items()),
    }


def _gpus() -> str:
    details = map(tf.config.experimental.get_device_details, tf.config.list_physical_devices("GPU"))
    if names := [found.get("device_name", "unnamed") for found in details]:
        return ", ".join(names)
    if shutil.which("nvidia-smi"):
        return "there is an NVIDIA driver, but TensorFlow sees no GPU: install gaitkeras with its [gpu] extra"
    return "none"


def _weights(name: str) -> str:
    if not name.startswith("hf://"):
        return f"keras-hub's preset {name}, from Kaggle"
    is_cached = isinstance(try_to_load_from_cache(name.removeprefix("hf://"), "model.safetensors"), str)
    return f"{name}, {'downloaded' if is_cached else 'to be downloaded on first use'}"
