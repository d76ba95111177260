"""Loads the adapter that the training benchmark left in a folder with PEFT, and compares the scores.

Usage: peft_peer.py MODEL_FOLDER ADAPTER_FOLDER
"""

import json
import sys
from pathlib import Path

import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM


def main(model_folder: str, adapter_folder: str) -> None:
    ours = json.loads((Path(adapter_folder) / "scores.json").read_text())
    tokens, logits = torch.tensor([ours["tokens"]]), torch.tensor(ours["logits"])
    base = AutoModelForCausalLM.from_pretrained(model_folder, dtype=torch.float32)
    with torch.no_grad():
        without = base(tokens).logits[0, -1]
        adapted = PeftModel.from_pretrained(base, adapter_folder)(tokens).logits[0, -1]
    print(f"largest difference from PEFT: {(adapted - logits).abs().max():.5f}")
    print(f"largest difference from the base model: {(without - logits).abs().max():.5f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
