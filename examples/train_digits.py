"""Trains a small CNN from scratch on handwritten digits, and exports it for inference.

python train_digits.py FOLDER

It saves a checkpoint after each epoch, and goes on from the one that it finds in the folder.
"""

import argparse
from pathlib import Path

import digits
import numpy as np

import linnet

LEARNING_RATE, DECAY = 0.003, 0.7


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    training, held_out = digits.load()
    trainer = linnet.Trainer(digits.write_training_file(options.folder, "adam"), threads=options.threads)
    checkpoint = options.folder / "digits.checkpoint"
    if checkpoint.exists():
        trainer.load(checkpoint)

    steps_an_epoch = sum(1 for _ in digits.batches(training, 0))
    for epoch in range(trainer.updates // steps_an_epoch, options.epochs):
        trainer.learning_rate = LEARNING_RATE * DECAY**epoch
        loss = np.mean([trainer.step(batch) for batch in digits.batches(training, epoch)])
        trainer.save(checkpoint)
        print(f"epoch {epoch + 1}: loss {loss:.4f}, held out {trainer.evaluate(held_out):.4f}")

    trainer.export(options.folder / "digits.lnt")
    (logits,) = linnet.Session(options.folder / "digits.lnt").run(None, {"image": held_out["image"]})
    print(f"accuracy of digits.lnt on held-out digits: {digits.accuracy(logits, held_out):.1%}")


if __name__ == "__main__":
    main()
