"""Prints the seconds that ONNX Runtime takes to embed texts of one length, in the best of 15 rounds.

embedding.rs runs it. It needs onnxruntime, tokenizers<1 and numpy, and the 8-bit file of Xenova/all-MiniLM-L6-v2:

    python peer.py onnx/model_quantized.onnx tokenizer.json THREADS TEXT...
"""

import sys
import timeit
from functools import partial

import numpy as np
import onnxruntime
from tokenizers import Tokenizer


def embed(session: onnxruntime.InferenceSession, tokenizer: Tokenizer, texts: list[str]) -> np.ndarray:
    ids = np.array([tokenizer.encode(text).ids for text in texts])
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    means = session.run(None, inputs)[0].mean(axis=1)
    return means / np.linalg.norm(means, axis=1, keepdims=True)


def main(weights: str, vocabulary: str, threads: str, *texts: str) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(threads)
    session = onnxruntime.InferenceSession(weights, options)
    tokenizer = Tokenizer.from_file(vocabulary)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    print(min(timeit.repeat(partial(embed, session, tokenizer, list(texts)), number=1, repeat=15)))


if __name__ == "__main__":
    main(*sys.argv[1:])
