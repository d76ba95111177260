"""ONNX Runtime with 8-bit weights, on the texts of embedding.rs.

Needs onnxruntime, tokenizers<1 and numpy, and two files of Xenova/all-MiniLM-L6-v2:

    python peer.py onnx/model_quantized.onnx tokenizer.json THREADS
"""

import sys
import timeit
from functools import partial
from itertools import cycle, islice

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

SENTENCE = "the patient reports mild chest pain after walking and takes one tablet daily with food"
WORDS = SENTENCE.split()


def embed(session: onnxruntime.InferenceSession, tokenizer: Tokenizer, texts: list[str]) -> np.ndarray:
    ids = np.array([tokenizer.encode(text).ids for text in texts])
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    means = session.run(None, inputs)[0].mean(axis=1)
    return means / np.linalg.norm(means, axis=1, keepdims=True)


def main(weights: str, vocabulary: str, threads: str) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(threads)
    session = onnxruntime.InferenceSession(weights, options)
    tokenizer = Tokenizer.from_file(vocabulary)
    tokenizer.no_padding()
    print(f"ONNX Runtime {onnxruntime.__version__}, {threads} threads")
    for tokens, count in [(12, 1), (24, 32), (128, 8)]:
        texts = [" ".join(islice(cycle(WORDS), first, first + tokens - 2)) for first in range(count)]
        seconds = min(timeit.repeat(partial(embed, session, tokenizer, texts), number=1, repeat=15))
        print(f"{count} of {tokens} tokens: {count / seconds:.0f} texts/s")


if __name__ == "__main__":
    main(*sys.argv[1:])
