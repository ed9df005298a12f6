"""The same checkpoint in Transformers, at float32 on the CPU."""

from pathlib import Path
from typing import Any

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoTokenizer
from transformers.models.smolvlm.image_processing_pil_smolvlm import SmolVLMImageProcessorPil

from edge_agent.arrays import Picture
from edge_agent.config import usable_cores
from edge_agent.export import hub

QUESTION = "Which room am I in?"


class Peer:
    def __init__(self, name: str) -> None:
        torch.set_num_threads(usable_cores())
        folder = Path(name)
        if not folder.is_dir():
            folder = hub.download(
                name, ["config.json", "*.json", "merges.txt", "model*.safetensors"]
            )
        self.folder = folder
        self.model = AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.float32).eval()
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        # One tile, as for video. Its default of up to 17 tiles would flatter us.
        self._images = SmolVLMImageProcessorPil.from_pretrained(
            folder, do_image_splitting=False, do_resize=False
        )

    def pixels(self, picture: Picture) -> Any:
        return self._images([[Image.fromarray(picture)]], return_tensors="pt")["pixel_values"]

    def ids(self, question: str) -> Any:
        fence = "<fake_token_around_image>"
        prompt = (
            f"<|im_start|>User:{fence}<global-img>{'<image>' * 64}{fence}"
            f"{question}<end_of_utterance>\nAssistant:"
        )
        return self._tokenizer(prompt, return_tensors="pt")["input_ids"]

    def run(self, picture: Picture, question: str, *, kept: int = 1) -> Any:
        """Logits are computed for the last `kept` positions only."""
        with torch.inference_mode():
            inputs = {"input_ids": self.ids(question), "pixel_values": self.pixels(picture)}
            return self.model(**inputs, logits_to_keep=kept)

    def vision_tokens(self, picture: Picture) -> Any:
        with torch.inference_mode():
            return self.model.get_image_features(self.pixels(picture)).pooler_output[0].numpy()
