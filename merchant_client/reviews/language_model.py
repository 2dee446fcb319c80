"""A pretrained sentiment model of the BERT family. Only `fetch` ever reaches for the network."""

from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch

from merchant_client.models.device import as_array, fastest_device
from merchant_client.reviews.text import words
from shared.errors import UserError
from shared.ranking.sparse import Vector

MAX_TOKENS = 64
BATCH = 32
MOST_PIECES = 1.6
"""A text whose words the model must cut into more pieces than this, on average, is in a language that it lacks."""


def fetch(name: str) -> None:
    """Download a model unless it is a folder, and check that it can be used."""
    LanguageModel(name, download=True)


class LanguageModel:
    def __init__(self, name: str, download: bool = False) -> None:
        if not find_spec("transformers"):
            raise UserError("a language model needs the transformers package: `pipx inject highstreet transformers`")
        import transformers

        logging: Any = transformers.utils.logging
        logging.set_verbosity_error()
        if not download:
            logging.disable_progress_bar()
        options: dict[str, Any] = {"local_files_only": not download, "trust_remote_code": False}
        try:
            with torch.device("cpu"):  # loading straight onto another device takes a further library
                self._model, loading = transformers.AutoModelForSequenceClassification.from_pretrained(
                    name, use_safetensors=True, output_loading_info=True, dtype=torch.float32, **options
                )
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, **options)
        except (OSError, ValueError) as error:
            advice = str(error).splitlines()[0] if download else "`language-model` fetches it again, or turns it off"
            raise UserError(f"cannot load the language model {name}: {advice}") from error
        labels = [str(label).lower() for _, label in sorted(self._model.config.id2label.items())]
        if loading["missing_keys"] or len(labels) < 2:
            raise UserError(f"{name} is not trained to tell positive text from negative")
        self._model.to(fastest_device())
        self._negative, self._positive = (
            next((place for place, label in enumerate(labels) if label.startswith(start)), otherwise)
            for start, otherwise in (("neg", 0), ("pos", -1))
        )

    def understands(self, text: str) -> bool:
        spelt = words(text)[:MAX_TOKENS]
        pieces: list[str] = self._tokenizer.tokenize(" ".join(spelt).replace("'", ""))
        unknown = pieces.count(self._tokenizer.unk_token)
        return 0 < len(pieces) + 4 * unknown <= MOST_PIECES * len(spelt)

    def log_odds(self, texts: Sequence[str]) -> Vector:
        """That each text is positive rather than negative."""
        odds = np.zeros(len(texts), np.float32)
        for places, output, _ in self._run(texts):
            odds[places] = as_array(output.logits[:, self._positive] - output.logits[:, self._negative])
        return odds

    def states(self, texts: Sequence[str]) -> torch.Tensor:
        """The last layer's vector for each token, padded with zeros."""
        states = torch.zeros(len(texts), MAX_TOKENS, self._model.config.hidden_size, device=self._model.device)
        for places, output, mask in self._run(texts):
            states[places, : mask.shape[1]] = output.hidden_states[-1] * mask[..., None]
        return states

    @torch.no_grad()
    def _run(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Any, torch.Tensor]]:
        by_length = sorted(range(len(texts)), key=lambda place: len(texts[place]))  # so that little is padding
        for start in range(0, len(texts), BATCH):
            places = by_length[start : start + BATCH]
            batch = self._tokenizer(
                [texts[place] for place in places],
                padding=True,
                truncation=True,
                max_length=MAX_TOKENS,
                return_tensors="pt",
            ).to(self._model.device)
            yield places, self._model(**batch, output_hidden_states=True), batch["attention_mask"]
