"""Runs inside the first release, and looks at the pictures that are pickled to it.

It reads that release's private parts, which a commit that cannot change makes safe.
"""

import pickle
import sys
import time
from typing import Any

from edge_agent.config import SHIPPED_WATCHES, ModelConfig
from edge_agent.models.load import load_model


def main() -> None:
    config = ModelConfig(bundle=sys.argv[1], encoder_device="cpu", decoder_device="cpu")
    stream: Any = load_model(config).stream
    watches = [("fall", SHIPPED_WATCHES["fall"].question)]
    while request := pickle.load(sys.stdin.buffer):
        picture, first, questions = request
        if first:
            stream.reset()
        start = time.process_time()
        (saw,) = stream.see(picture, watches=watches)
        seconds = time.process_time() - start
        asked = [stream._embed(stream._question(question)) for question in questions]
        logits = stream._context.extend(asked[0][:0], (), asked).logits
        words = [stream._vocabulary.decode([int(token)]).strip() for token in logits.argmax(1)]
        pickle.dump((seconds, stream._seen[0], saw.scores["fall"], words), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
