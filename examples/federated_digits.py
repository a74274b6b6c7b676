"""Federated learning under Flower: three clients train one CNN together, and only their weights travel.

python federated_digits.py FOLDER

Each client has many of some digits and few of the others. The result is compared with each of them trained alone for as
long. Flower's server and the clients are processes on this machine, and talk over loopback.
"""

import os

# Flower reads these when it is imported.
os.environ.update(FLWR_TELEMETRY_ENABLED="0", FLWR_DISABLE_UPDATE_CHECK="1", FLWR_LOG_LEVEL="ERROR")
os.environ["no_grpc_proxy"] = "127.0.0.1"  # noqa: SIM112

import argparse
import multiprocessing
import socket
from pathlib import Path
from typing import Any

import digits
import grpc
import numpy as np
from flwr.client import NumPyClient, start_client
from flwr.common import NDArrays, ndarrays_to_parameters
from flwr.server import ServerConfig, start_server
from flwr.server.strategy import FedAvg

import linnet

CLIENTS, LEARNING_RATE = 3, 0.02
OWN_SHARE = 0.8
"""How much of a digit goes to the client that it belongs to, before the rest is dealt out."""


def share_of(client: int, training: digits.Digits) -> digits.Digits:
    random, labels = np.random.default_rng(0), training["labels"]
    owners = np.where(random.random(len(labels)) < OWN_SHARE, labels, random.integers(CLIENTS, size=len(labels)))
    return digits.select(training, owners % CLIENTS == client)


def use_weights(trainer: linnet.Trainer, arrays: NDArrays) -> None:
    trainer.set_weights(dict(zip(trainer.weights(), arrays, strict=True)))


class Client(NumPyClient):
    def __init__(self, model: Path, own: digits.Digits) -> None:
        self.trainer, self.own, self.epochs = linnet.Trainer(model, learning_rate=LEARNING_RATE), own, 0

    def train_epoch(self) -> None:
        for batch in digits.batches(self.own, self.epochs):
            self.trainer.step(batch)
        self.epochs += 1

    def fit(self, parameters: NDArrays, config: dict[str, Any]) -> tuple[NDArrays, int, dict[str, Any]]:
        use_weights(self.trainer, parameters)
        self.train_epoch()
        return list(self.trainer.weights().values()), len(self.own["labels"]), {}


def run_client(address: str, model: Path, own: digits.Digits) -> None:
    # Flower's client gives up at once if the server does not listen yet.
    with grpc.insecure_channel(address) as channel:
        grpc.channel_ready_future(channel).result(timeout=60)
    start_client(server_address=address, client=Client(model, own).to_client(), insecure=True)


def train_together(model: Path, shares: list[digits.Digits], rounds: int) -> linnet.Trainer:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    for own in shares:
        multiprocessing.get_context("spawn").Process(target=run_client, args=(address, model, own), daemon=True).start()
    trainer = linnet.Trainer(model)
    strategy = FedAvg(
        fraction_evaluate=0,
        min_fit_clients=len(shares),
        min_available_clients=len(shares),
        accept_failures=False,
        initial_parameters=ndarrays_to_parameters(list(trainer.weights().values())),
        # Flower shows the mean of the clients' weights to this after each round.
        evaluate_fn=lambda _round, arrays, _config: use_weights(trainer, arrays),
    )
    start_server(server_address=address, config=ServerConfig(num_rounds=rounds), strategy=strategy)
    return trainer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=6)
    options = parser.parse_args()
    training, held_out = digits.load()
    model = digits.write_training_file(options.folder, "momentum")
    shares = [share_of(client, training) for client in range(CLIENTS)]

    def show(who: str, trainer: linnet.Trainer) -> None:
        print(f"{who}: {digits.accuracy(trainer.predict({'image': held_out['image']}), held_out):.1%}")

    for number, own in enumerate(shares):
        client = Client(model, own)
        for _ in range(options.rounds):
            client.train_epoch()
        show(f"client {number + 1} alone", client.trainer)
    together = train_together(model, shares, options.rounds)
    together.export(options.folder / "federated.lnt")
    show("together", together)


if __name__ == "__main__":
    main()
