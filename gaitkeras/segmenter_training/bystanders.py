"""Boxes around the people in photographs, labelled by a large detector.

The training photographs have a mask for one person each. Without these boxes, everybody else would count as background.
"""

from collections.abc import Iterable, Iterator

import numpy as np

TEACHER = "facebook/detr-resnet-50"
# A doubtful box only keeps its pixels out of training, so the bar is low.
MIN_CONFIDENCE = 0.4
# The teacher learnt from larger pictures than these.
ENLARGEMENT = 1.3


def people_boxes(pictures: Iterable[np.ndarray]) -> Iterator[list[list[float]]]:
    """Yield, for each BGR picture, every person's left, top, right and bottom as shares of the picture."""
    import torch
    from transformers import DetrForObjectDetection

    model = DetrForObjectDetection.from_pretrained(TEACHER).eval()
    mean, spread = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
    for picture in pictures:
        pixels = ((torch.from_numpy(picture[..., ::-1].copy()) / 255 - mean) / spread).permute(2, 0, 1)[None]
        with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16):
            answer = model(torch.nn.functional.interpolate(pixels, scale_factor=ENLARGEMENT, mode="bilinear"))
        chances = answer.logits[0].float().softmax(-1)[:, model.config.label2id["person"]]
        centres, sizes = answer.pred_boxes[0].float()[chances > MIN_CONFIDENCE].split(2, -1)
        yield torch.cat([centres - sizes / 2, centres + sizes / 2], -1).clip(0, 1).tolist()
