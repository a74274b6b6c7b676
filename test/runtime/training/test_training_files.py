"""What the converter's options make of a training file, and what it refuses."""

import numpy as np
import pytest
from onnx import TensorProto, numpy_helper
from samples import assert_same, batch, classifier, constants, training_file

import linnet
from harness import assert_close, make_model, node, noise, oracle, subgraph
from tracing import conv, op, trace, weights


def test_frozen_layers_stay_fused_and_keep_no_activations():
    def tower(depth):
        def function(x):
            for layer in range(depth):
                x = op.Relu(conv(x, 16, 16, seed=layer))
            return op.Gemm(op.Flatten(op.GlobalAveragePool(x)), weights(5, 16), transB=1)

        return trace(function, {"x": feed["x"]})

    def stepped(depth, trainable):
        trainer = linnet.Trainer(training_file(tower(depth), trainable=trainable), profiling=True)
        trainer.step(feed)
        return trainer

    feed = {"x": noise(4, 16, 48, 48), "labels": np.arange(4)}
    shallow, deep = stepped(3, "c6"), stepped(12, "c24")
    assert list(deep.weights()) == ["c24"]
    assert not {"Activation", "ActivationGrad"} & {call.op for call in deep.profile}
    assert deep.memory == shallow.memory < stepped(12, ".*").memory / 2


def calls_of_a_step(function):
    feed = {"x": noise(2, 3, 16, 16)}
    trainer = linnet.Trainer(training_file(trace(function, feed), loss="mse"), profiling=True)
    trainer.step({**feed, "labels": trainer.predict(feed)})
    return [call.op for call in trainer.profile], [call.kernel for call in trainer.profile]


def test_an_activation_is_computed_again_for_the_next_layers_gradient():
    calls, _ = calls_of_a_step(lambda x: conv(op.Gelu(conv(x, 3, 8)), 8, 4))
    forward, backward = calls[: calls.index("ReduceFusion")], calls[calls.index("ReduceFusion") :]
    assert forward.count("Activation") == backward.count("Activation") == 1


def test_a_first_layer_is_computed_again_only_before_a_max_pool():
    def convolutions(pool):
        calls, _ = calls_of_a_step(lambda x: conv(pool(op.Relu(conv(x, 3, 8)), **window), 8, 4))
        return calls.count("Conv2DFusion")

    window = {"kernel_shape": [2, 2], "strides": [2, 2]}
    assert convolutions(op.MaxPool) == convolutions(op.AveragePool) + 1


def test_the_gradient_of_a_scale_by_channel_takes_one_pass():
    _, kernels = calls_of_a_step(lambda x: op.Mul(op.Tanh(conv(x, 3, 8)), noise(8, 1, 1)))
    assert "depthwise_gradient" in kernels


def test_batch_norm_follows_the_batches_only_if_asked():
    feed, stored = batch(), constants()
    convolved = oracle(
        make_model([node("Conv", "x w", pads=[1] * 4)], {"x": feed["x"]}, constants={"w": stored["conv.weight"]})
    ).run(None, {"x": feed["x"]})[0]
    assert "norm.mean" not in linnet.Trainer(training_file()).weights()
    trainer = linnet.Trainer(training_file(train_batch_norm=True))
    trainer.evaluate(feed)
    trainer.step(feed)
    assert "norm.mean" not in trainer.gradients()
    assert_close(trainer.weights()["norm.mean"], 0.9 * stored["norm.mean"] + 0.1 * convolved.mean((0, 2, 3)))
    assert_close(trainer.weights()["norm.var"], 0.9 * stored["norm.var"] + 0.1 * convolved.var((0, 2, 3), ddof=1))


def test_dropout_drops_only_if_asked_and_follows_the_seed():
    def losses(seed=0, **options):
        trainer = linnet.Trainer(training_file(**options), learning_rate=0, seed=seed)
        return [trainer.step(batch()), trainer.step(batch()), trainer.evaluate(batch())]

    plain, dropped = losses(), losses(dropout=True)
    assert plain == pytest.approx([dropped[2]] * 3, rel=1e-5)
    assert len(set(dropped)) == 3
    assert dropped == losses(dropout=True) != losses(1, dropout=True)


HEADS = {
    "Gemm": lambda x: op.Gemm(op.Flatten(x), weights(9, 8), noise(9), transB=1),
    "MatMul": lambda x: op.Softmax(op.MatMul(op.Flatten(x), weights(8, 9)) + noise(9)),
    "Conv": lambda x: op.Reshape(conv(x, 8, 9, 1), [-1, 9]),
}


@pytest.mark.parametrize("head", HEADS)
def test_a_new_head_learns_other_classes(head):
    feed = batch(32)
    model = trace(lambda x: HEADS[head](op.GlobalAveragePool(op.Relu(conv(x, 3, 8)))), {"x": feed["x"]})
    trainer = linnet.Trainer(training_file(model, trainable=None, new_head=4, optimizer="adam"), learning_rate=0.1)
    assert sorted(trainer.weights()) == ["new_head.bias", "new_head.weight"]
    for _ in range(150):
        trainer.step(feed)
    trainer.export("tuned.lnt")
    (scores,) = linnet.Session("tuned.lnt").run(None, {"x": feed["x"]})
    assert scores.shape == (32, 4)
    assert np.mean(scores.argmax(1) == feed["labels"]) > 0.9


def test_a_weight_of_another_output_stays_as_it_is():
    x = noise(2, 3)
    model = make_model(
        [node("Mul", "x w"), node("Add", "x v", "z")],
        {"x": x},
        ["y", "z"],
        constants={"w": noise(3), "v": noise(3, seed=1)},
    )
    trainer = linnet.Trainer(training_file(model, loss="mse"), learning_rate=0.1)
    trainer.step({"x": x, "labels": x})
    trainer.export("tuned.lnt")
    assert list(trainer.weights()) == ["w"]
    assert_close(linnet.Session("tuned.lnt").run(None, {"x": x}), [x * trainer.weights()["w"], x + noise(3, seed=1)])


def test_equal_initializers_part_ways():
    x, zeros = noise(4, 3), np.zeros(3, np.float32)
    nodes = [node("Add", "x a", "p"), node("Mul", "p one", "q"), node("Tanh", "q", "r"), node("Add", "r b")]
    model = make_model(nodes, {"x": x}, constants={"a": zeros, "b": zeros, "one": zeros + 1})
    trainer = linnet.Trainer(training_file(model, loss="mse"), learning_rate=1)
    trainer.step({"x": x, "labels": noise(4, 3, seed=1)})
    trainer.export("tuned.lnt")
    tuned = trainer.weights()
    assert not np.allclose(tuned["a"], tuned["b"])
    assert_same(
        {"y": linnet.Session("tuned.lnt").run(None, {"x": x})[0]},
        {"y": np.tanh((x + tuned["a"]) * tuned["one"]) + tuned["b"]},
        1e-5,
    )


def after_weight(*nodes):
    return make_model(
        [node("Mul", "x w", "p"), *nodes], {"x": noise(3, 3)}, constants={"w": noise(3), "flag": np.array(True)}
    )


BRANCH = subgraph([node("Neg", "p", "q")])


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (after_weight(node("Det", "p", name="odd one")), {"loss": "mse"}, r"(?s)odd one.*no gradient"),
        (after_weight(node("Round", "p", name="stairs")), {}, r"stairs.*no gradient"),
        (
            after_weight(
                node("Cast", "p", "i", to=TensorProto.INT32, name="whole"), node("Cast", "i", to=TensorProto.FLOAT)
            ),
            {},
            r"whole.*no gradient",
        ),
        (
            after_weight(
                node("ReduceMax", "x", "m", keepdims=0),
                node("Cast", "m", "c", to=TensorProto.BOOL),
                node("If", "c", then_branch=BRANCH, else_branch=BRANCH),
            ),
            {},
            r"(?s)If.*no gradient",
        ),
        (
            after_weight(
                node("Constant", "", "scale", value_float=0.1),
                node("QuantizeLinear", "p scale", "q", name="coarse"),
                node("DequantizeLinear", "q scale", "d"),
                node("Add", "p d"),
            ),
            {},
            r"(?s)coarse.*Quantize has no gradient",
        ),
        (after_weight(node("ArgMax", "p")), {}, "a loss needs floats"),
        (classifier(), {"trainable": "fc.*"}, r'"fc\.\*" matches .* no initializer.*conv.weight'),
        (classifier(), {"trainable": "("}, "no regular expression"),
        (classifier(), {"loss": "hinge"}, "choose cross_entropy"),
        (classifier(), {"optimizer": "lion"}, "choose one of .sgd"),
        (classifier(), {"class_axis": 2}, "no axis 2"),
        (classifier(), {"new_head": 0}, "a new head has 1 to"),
        (after_weight(node("Relu", "p")), {"new_head": 3}, "the head cannot be replaced"),
    ],
)
def test_the_converter_names_what_cannot_be_trained(model, options, message):
    with pytest.raises(linnet.Error, match=message):
        training_file(model, **options)


def test_an_operator_without_a_gradient_may_come_before_the_weights():
    x = noise(2, 3, 3)
    model = make_model([node("Det", "x", "d"), node("Mul", "d w")], {"x": x}, constants={"w": np.ones(2, np.float32)})
    trainer = linnet.Trainer(training_file(model, loss="mse"))
    trainer.accumulate({"x": x, "labels": np.zeros(2, np.float32)})
    assert_close(trainer.gradients()["w"], np.linalg.det(x) ** 2)


def test_weights_in_constant_nodes_are_trained_where_there_are_no_initializers():
    x, stored = noise(4, 3), {"w": noise(3, 2), "gain": np.float32([2])}
    nodes = [node("Constant", "", name, value=numpy_helper.from_array(value)) for name, value in stored.items()]
    model = make_model([*nodes, node("MatMul", "x w", "p"), node("Mul", "p gain")], {"x": x})
    trainer = linnet.Trainer(training_file(model, loss="mse"))
    trainer.accumulate({"x": x, "labels": np.zeros((4, 2), np.float32)})
    assert_same(trainer.gradients(), {"w": x.T @ x @ stored["w"]}, 1e-5)


def test_a_trained_batch_norm_refuses_a_lone_value_for_each_channel():
    def model(size):
        return trace(
            lambda x: op.BatchNormalization(x, *[1 + noise(3, seed=i) ** 2 for i in range(4)]),
            {"x": noise(1, 3)},
            {"x": [size, 3]},
        )

    with pytest.raises(linnet.Error, match="more than one value"):
        training_file(model(1), train_batch_norm=True)
    trainer = linnet.Trainer(training_file(model("batch"), train_batch_norm=True))
    trainer.step({"x": noise(2, 3), "labels": np.arange(2)})
    with pytest.raises(linnet.Error, match="more than one value"):
        trainer.step({"x": noise(1, 3), "labels": np.arange(1)})
