"""Steps, settings, checkpoints and exports of linnet.Trainer."""

from pathlib import Path

import numpy as np
import pytest
from onnx import numpy_helper
from samples import CLASSES, assert_same, batch, classifier, constants, part, trainer_for, training_file

import linnet
from harness import PROVIDERS, assert_close, convert, make_model, node, noise, oracle
from networks import language_model, mobile_net, pictures, sentences

OPTIMIZERS = ("sgd", "momentum", "adam", "adamw", "rmsprop")


def reference_step(optimizer, weight, gradient, kept, step, rate=0.05, decay=0.1):
    """As PyTorch's manual states them. `kept` holds three moments."""
    if optimizer == "adamw":
        weight = weight * (1 - rate * decay)
    else:
        gradient = gradient + decay * weight
    if optimizer == "sgd":
        return weight - rate * gradient
    if optimizer == "momentum":
        kept[0] = 0.9 * kept[0] + gradient
        return weight - rate * kept[0]
    first, second = (0.99, 0.99) if optimizer == "rmsprop" else (0.9, 0.999)
    kept[0] = first * kept[0] + (1 - first) * gradient
    kept[1] = second * kept[1] + (1 - second) * gradient**2
    if optimizer == "rmsprop":
        return weight - rate * gradient / (np.sqrt(kept[1] - kept[0] ** 2) + 1e-8)
    return weight - rate * kept[0] / (1 - first**step) / (np.sqrt(kept[1] / (1 - second**step)) + 1e-8)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_an_optimizer_follows_its_formula(optimizer):
    trainer = trainer_for(optimizer, weight_decay=0.1)
    expected = {name: array.astype(np.float64) for name, array in trainer.weights().items()}
    kept = {name: [0, 0] for name in expected}
    for step in range(1, 11):
        trainer.step(batch(seed=step))
        for name, gradient in trainer.gradients().items():
            expected[name] = reference_step(optimizer, expected[name], gradient.astype(np.float64), kept[name], step)
    assert trainer.updates == 10
    assert_same(trainer.weights(), expected, 1e-4)


def test_weights_start_as_the_initializers_and_the_loss_falls():
    trainer, feed = trainer_for("adam"), batch(32)
    trained = ("conv.weight", "norm.scale", "norm.bias", "head.weight", "head.bias")
    assert_same(trainer.weights(), {name: constants()[name] for name in trained})
    assert [each.name for each in trainer.inputs] == ["x", "labels"]
    before = trainer.evaluate(feed)
    assert trainer.step(feed) == pytest.approx(before, rel=1e-5)
    for _ in range(40):
        trainer.step(feed)
    assert trainer.evaluate(feed) < before / 4


def test_accumulated_batches_of_any_size_equal_their_union():
    whole, pieces, feed = trainer_for("momentum"), trainer_for("momentum", accumulation=3), batch(9)
    for _ in range(2):
        whole.step(feed)
        for start, end in ((0, 1), (1, 4), (4, 9)):
            pieces.step(part(feed, start, end))
    assert pieces.updates == 2
    assert_same(pieces.weights(), whole.weights(), 1e-5)


def test_a_model_with_a_fixed_batch_takes_multiples_of_it():
    fixed, free, feed = linnet.Trainer(training_file(classifier(2)), learning_rate=0.05), trainer_for(), batch(6)
    assert fixed.step(feed) == pytest.approx(free.step(feed), rel=1e-5)
    assert_same(fixed.weights(), free.weights(), 1e-5)
    assert_close(fixed.predict({"x": feed["x"]}), free.predict({"x": feed["x"]}))
    with pytest.raises(linnet.Error, match=r"has shape \[5,3,6,6\]"):
        fixed.step(batch(5))


def test_gradients_can_be_replaced_and_clipped():
    trainer = trainer_for(learning_rate=1, max_gradient_norm=1)
    before = trainer.weights()
    trainer.set_gradients({"head.bias": np.float32([3, 0, -4, 0])})
    trainer.update()
    assert_same(trainer.weights(), before | {"head.bias": before["head.bias"] - [0.6, 0, -0.8, 0]}, 1e-5)
    trainer.update()
    assert trainer.updates == 1


def test_weights_that_are_set_change_the_answers():
    trainer, x = trainer_for(), {"x": batch()["x"]}
    replaced = {"conv.weight": noise(8, 3, 3, 3, seed=5), "norm.scale": noise(8, seed=6)}
    trainer.predict(x)
    trainer.set_weights(replaced)
    assert_close(trainer.predict(x), oracle(classifier(replaced=replaced)).run(None, x)[0])


def test_summaries_reach_the_callback():
    seen = []
    trainer = trainer_for(summarizer=lambda tag, value: seen.append((tag, float(value))))
    loss = trainer.step(batch())
    norm = np.sqrt(sum(np.sum(each**2) for each in trainer.gradients().values()))
    assert dict(seen) == pytest.approx({"loss": loss, "learning_rate": 0.05, "gradient_norm": norm}, rel=1e-5)


def test_threads_and_providers_agree():
    model, feed = training_file(mobile_net(), optimizer="momentum"), {"x": noise(3, 3, 16, 16), "labels": np.arange(3)}

    def trained(**options):
        trainer = linnet.Trainer(model, **options)
        for _ in range(3):
            trainer.step(feed)
        return trainer.weights()

    assert_same(trained(threads=3), trained())
    for provider in PROVIDERS:
        assert_same(trained(provider=provider), trained(), 1e-4)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_resumed_run_has_the_same_bits(optimizer):
    model = training_file(optimizer=optimizer, dropout=True, train_batch_norm=True)
    whole, resumed = linnet.Trainer(model, learning_rate=0.02, accumulation=2, seed=7), linnet.Trainer(model)
    for step in range(3):
        whole.step(batch(seed=step))
    whole.save("checkpoint")
    resumed.load("checkpoint")
    for step in range(3, 8):
        assert resumed.step(batch(seed=step)) == whole.step(batch(seed=step))
    assert resumed.updates == 4
    assert_same(resumed.weights(), whole.weights())


def test_a_checkpoint_that_does_not_fit_is_refused_and_changes_nothing():
    trainer = trainer_for("adam")
    trainer.step(batch())
    before = trainer.weights()
    others = [
        training_file(optimizer="adamw"),
        training_file(optimizer="adam", trainable="head.*"),
        training_file(classifier(replaced={"norm.mean": noise(8)}), optimizer="adam"),
    ]
    for other in others:
        linnet.Trainer(other).save("other")
        with pytest.raises(linnet.Error, match="another model"):
            trainer.load("other")
    trainer_for("adam").save("own")
    whole = Path("own").read_bytes()
    for damaged, message in {
        whole[:-9]: "truncated or damaged",
        whole[:200] + b"?" + whole[201:]: "truncated or damaged",
        others[0]: "not a checkpoint",
        b"": "not a checkpoint",
    }.items():
        Path("damaged").write_bytes(damaged)
        with pytest.raises(linnet.Error, match=message):
            trainer.load("damaged")
    assert trainer.updates == 1
    assert_same(trainer.weights(), before)


@pytest.mark.parametrize(
    ("model", "feed", "labels"),
    [
        (classifier(), {"x": batch()["x"]}, batch()["labels"]),
        (mobile_net(), pictures(1)[0], np.array([3])),
        (language_model(), sentences(1)[0], np.arange(5)[None]),
    ],
    ids=["classifier", "mobile", "tied embeddings"],
)
def test_the_export_is_the_source_model_with_the_new_weights(model, feed, labels):
    trainer = linnet.Trainer(training_file(model, train_batch_norm=True), learning_rate=0.05)
    before = oracle(model).run(None, feed)[0]
    trainer.step({**feed, "labels": labels})
    trainer.export("tuned.lnt")
    weights = trainer.weights()
    for tensor in model.graph.initializer:
        if tensor.name in weights:
            tensor.CopyFrom(numpy_helper.from_array(weights[tensor.name], tensor.name))
    expected = oracle(model).run(None, feed)
    assert not np.allclose(expected[0], before, atol=1e-3)
    assert_close(trainer.predict(feed), expected[0], atol=1e-4)
    exported, converted = (
        linnet.Session(each, profiling=True, verify_checksum=True) for each in ("tuned.lnt", convert(model))
    )
    assert_close(exported.run(None, feed), expected, atol=1e-4)
    converted.run(None, feed)
    assert [(call.op, call.kernel) for call in exported.profile] == [
        (call.op, call.kernel) for call in converted.profile
    ]


def test_a_step_that_is_not_finite_changes_nothing():
    trainer, clean = (
        linnet.Trainer(training_file(optimizer="adam", train_batch_norm=True, dropout=True), accumulation=2)
        for _ in range(2)
    )
    poisoned = batch()
    poisoned["x"][1, 0, 2, 2] = np.inf
    for step in range(4):
        with pytest.raises(linnet.NotFiniteError, match="not finite, so the weights stay"):
            trainer.step(poisoned)
        assert trainer.step(batch(seed=step)) == clean.step(batch(seed=step))
    assert_same(trainer.weights(), clean.weights())


def test_a_gradient_that_is_not_finite_is_named():
    x = np.zeros(2, np.float32)
    model = make_model([node("Mul", "x w", "p"), node("Sqrt", "p")], {"x": x}, constants={"w": x + 1})
    with pytest.raises(linnet.NotFiniteError, match='the gradient of "w"'):
        linnet.Trainer(training_file(model, loss="mse")).step({"x": x, "labels": x + 1})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"labels": np.array([0, 1, CLASSES, 2])}, "out of range"),
        ({"labels": np.array([0, -1, 1, 2])}, "out of range"),
        ({"labels": np.array([0, 1])}, "one label for each row"),
        ({"labels": np.float32([0, 1, 2, 3])}, "float32"),
        ({"x": noise(0, 3, 6, 6), "labels": np.zeros(0, np.int64)}, "empty"),
        ({"label": np.arange(4)}, '"label"'),
    ],
)
def test_a_bad_batch_is_refused(change, message):
    trainer = trainer_for()
    before = trainer.weights()
    with pytest.raises(linnet.Error, match=message):
        trainer.step(batch() | change)
    assert_same(trainer.weights(), before)
    assert trainer.step(batch() | {"labels": batch()["labels"].astype(np.uint8)}) == trainer_for().step(batch())


def test_bad_settings_and_weights_are_refused():
    trainer = trainer_for()
    for action, message in [
        (lambda: trainer.configure(momentum=0.5), 'sgd has no setting "momentum"; it has learning_rate'),
        (lambda: trainer.configure(learning_rate=-1), "not negative"),
        (lambda: trainer.configure(accumulation=1.5), "a whole number"),
        (lambda: trainer.set_weights({"head.bias": noise(3)}), r"\[3\]"),
        (lambda: trainer.set_weights({"head.bias": np.full(4, np.nan, np.float32)}), "not finite"),
        (lambda: trainer.set_gradients({"absent": noise(3)}), '"absent"'),
        (lambda: trainer.export("absent/tuned.lnt"), "absent/tuned.lnt"),
        (lambda: linnet.Trainer(convert(classifier())), "--trainable"),
    ]:
        with pytest.raises(linnet.Error, match=message):
            action()


@pytest.mark.parametrize("accumulation", [1, 2])
@pytest.mark.parametrize("tag", ["loss", "gradient_norm"])
def test_a_step_whose_summarizer_raises_leaves_no_trace(tag, accumulation):
    def summarizer(name, _):
        if name == refused:
            raise KeyError(name)

    content = training_file(optimizer="adam", train_batch_norm=True, dropout=True)
    trainer, clean = (
        linnet.Trainer(content, summarizer=each, accumulation=accumulation) for each in (summarizer, None)
    )
    for seed in range(4):
        refused, before = tag, trainer.weights()
        if (seed + 1) % accumulation == 0:
            with pytest.raises(KeyError):
                trainer.step(batch(seed=seed))
            assert_same(trainer.weights(), before)
        refused = None
        assert trainer.step(batch(seed=seed)) == clean.step(batch(seed=seed))
    assert_same(trainer.weights(), clean.weights())
    assert trainer.updates == 4 // accumulation


def test_a_step_whose_update_is_refused_leaves_the_statistics():
    trainer = linnet.Trainer(training_file(train_batch_norm=True), learning_rate=3e38)
    before = trainer.weights()
    with pytest.raises(linnet.NotFiniteError):
        trainer.step(batch() | {"labels": np.int64([3, 3, 3, 3])})
    assert_same(trainer.weights(), before)


@pytest.mark.parametrize("method", ["save", "export"])
def test_a_trainer_never_writes_over_its_own_file_or_a_source_model(method, tmp_path):
    own, source, link = tmp_path / "training.lnt", tmp_path / "model.onnx", tmp_path / "link.lnt"
    own.write_bytes(convert(classifier(), trainable=".*"))
    source.write_bytes(classifier().SerializeToString())
    link.hardlink_to(own)
    before = own.read_bytes(), source.read_bytes()
    for trainer in linnet.Trainer(own), linnet.Trainer(before[0]):
        for path in own, link, source:
            with pytest.raises(linnet.Error, match="must not be written over"):
                getattr(trainer, method)(path)
    assert (own.read_bytes(), source.read_bytes()) == before
