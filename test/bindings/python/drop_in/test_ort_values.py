"""OrtValue and IO binding."""

import numpy as np
import pytest
from onnx import TensorProto
from side_by_side import W, X, agree, both_raise, layer, load

import linnet.onnxruntime as ort
from harness import assert_close, make_model, node


def facts(value):
    kinds = value.has_value(), value.is_tensor(), value.is_tensor_sequence(), value.is_sparse_tensor()
    sizes = value.shape(), value.tensor_size_in_bytes()
    return kinds, sizes, value.data_type(), value.element_type(), value.device_name()


@pytest.mark.parametrize("array", [X, X.T, X.astype(np.float16), X > 0, np.array(7), np.zeros((0, 2), np.uint8)])
def test_a_value_describes_its_array(array):
    def program(ort):
        value = ort.OrtValue.ortvalue_from_numpy(array, "cpu", 0)
        return facts(value), value.numpy().copy(), np.array(value)

    agree(program)


@pytest.mark.parametrize("element_type", [np.float32, np.int64, TensorProto.FLOAT16, TensorProto.BFLOAT16])
def test_a_value_is_made_from_a_shape_and_a_type(element_type):
    agree(lambda ort: facts(ort.OrtValue.ortvalue_from_shape_and_type([2, 3], element_type)))


def test_a_value_shares_its_arrays_memory():
    def program(ort):
        array = X.copy()
        value = ort.OrtValue.ortvalue_from_numpy(array)
        value.update_inplace(2 * X)
        others = ort.OrtValue.from_dlpack(array).data_ptr(), np.from_dlpack(value).ctypes.data
        return array, {value.data_ptr(), *others} == {array.ctypes.data}

    assert agree(program)[1]


def test_bits_are_read_as_a_type_that_numpy_lacks():
    import ml_dtypes

    model = make_model([node("Cast", "x", to=TensorProto.FLOAT)], {"x": np.zeros(2, ml_dtypes.bfloat16)})
    bits = np.uint16([0x3F80, 0xC000])

    def program(ort):
        value = ort.OrtValue.ortvalue_from_numpy_with_onnx_type(bits, TensorProto.BFLOAT16)
        return load(ort, model).run(None, {"x": value})

    assert_close(agree(program), [np.float32([1, -2])])


@pytest.mark.parametrize(
    "program",
    [
        lambda ort: ort.OrtValue.ortvalue_from_numpy(X, "cuda", 0),
        lambda ort: ort.OrtValue.ortvalue_from_numpy(np.array(["text"])),
        lambda ort: ort.OrtValue.ortvalue_from_numpy([1.0]),
        lambda ort: ort.OrtValue.ortvalue_from_numpy(X.copy()).update_inplace(W),
    ],
)
def test_a_bad_value_is_refused(program):
    both_raise(RuntimeError, program)


def test_run_with_ort_values_gives_values_that_feed_again():
    model = make_model([node("Neg", "x"), node("SequenceConstruct", "y y", "pair")], {"x": X}, ["y", "pair"])

    def program(ort):
        session = load(ort, model)
        y, pair = session.run_with_ort_values(None, {"x": ort.OrtValue.ortvalue_from_numpy(X)})
        kind = pair.data_type(), pair.is_tensor(), pair.is_tensor_sequence(), pair.element_type()
        return facts(y), kind, session.run_with_ort_values(["y"], {"x": y})[0].numpy().copy()

    assert_close(agree(program)[2], X)


def test_bound_memory_is_read_and_written_by_each_run():
    def program(ort):
        session, x, y = load(ort, layer()), X.copy(), np.zeros((2, 4), np.float32)
        z = ort.OrtValue.ortvalue_from_shape_and_type([2, 4], np.float32)
        binding = session.io_binding()
        binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
        binding.bind_ortvalue_output("z", z)
        binding.bind_output("y", "cpu", 0, TensorProto.FLOAT, y.shape, y.ctypes.data)
        binding.synchronize_inputs()
        session.run_with_iobinding(binding)
        first = binding.copy_outputs_to_cpu()
        x *= 2
        session.run_with_iobinding(binding, ort.RunOptions())
        binding.synchronize_outputs()
        return [*first, y, z.numpy().copy()], binding.get_outputs()[1].data_ptr() == y.ctypes.data

    assert_close(agree(program)[0], [-X @ W, X @ W, 2 * X @ W, -2 * X @ W])


def test_an_output_that_a_run_has_allocated_is_used_again_until_it_is_bound_again():
    def program(ort):
        session, x = load(ort, layer()), X.copy()
        binding = ort.IOBinding(session)
        binding.bind_cpu_input("x", x)
        binding.bind_output("y")
        session.run_with_iobinding(binding)
        (held,) = binding.get_outputs()
        x *= 2
        session.run_with_iobinding(binding)
        binding.clear_binding_inputs()
        binding.bind_ortvalue_input("x", ort.OrtValue.ortvalue_from_numpy(X))
        binding.bind_output("y")
        session.run_with_iobinding(binding)
        return [held.numpy().copy(), *binding.copy_outputs_to_cpu()]

    assert_close(agree(program), [2 * X @ W, X @ W])


def test_state_may_be_bound_as_both_input_and_output():
    session = load(ort, make_model([node("Transpose", "x")], {"x": W[:, :3]}))
    state, binding = ort.OrtValue.ortvalue_from_numpy(W[:, :3]), session.io_binding()
    binding.bind_ortvalue_input("x", state)
    binding.bind_ortvalue_output("y", state)
    session.run_with_iobinding(binding)
    assert_close(state.numpy(), W[:, :3].T)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda binding, _: binding.bind_cpu_input("q", X), 'no input "q"'),
        (lambda binding, _: binding.bind_cpu_input("x", X.T.copy()), "shape"),
        (lambda binding, _: binding.clear_binding_inputs(), "missing"),
        (lambda binding, _: binding.clear_binding_outputs(), "no output is bound"),
        (lambda binding, _: binding.bind_output("q"), 'no output "q"'),
        (lambda binding, memory: binding.bind_output("z", "cpu", 0, np.float32, [1, 4], memory), "another type or"),
        (lambda binding, memory: binding.bind_output("z", "cpu", 0, np.int32, [2, 4], memory), "another type or"),
    ],
)
def test_a_bad_binding_is_refused(spoil, message):
    memory = np.zeros(8, np.float32)

    def program(ort):
        session = load(ort, layer())
        binding = session.io_binding()
        binding.bind_cpu_input("x", X)
        binding.bind_output("y")
        spoil(binding, memory.ctypes.data)
        session.run_with_iobinding(binding)

    both_raise(RuntimeError, program, message)
    assert not memory.any()


def test_a_binding_belongs_to_its_session_and_to_the_cpu():
    both_raise(ValueError, lambda ort: load(ort, layer()).run_with_iobinding(load(ort, layer()).io_binding()))
    binding = load(ort, layer()).io_binding()
    with pytest.raises(RuntimeError, match="cuda"):
        binding.bind_output("y", "cuda")
    with pytest.raises(RuntimeError, match="address 0"):
        binding.bind_input("x", "cpu", 0, np.float32, [2, 3], 0)


def test_the_calls_for_devices_and_allocators_know_the_cpu():
    def program(ort):
        session = load(ort, layer())
        arena = ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT)
        ort.create_and_register_allocator(arena, ort.OrtArenaCfg({"max_mem": 0}))
        infos = [info.name for info in session.get_input_memory_infos() + session.get_output_memory_infos()]
        device = ort.OrtDevice.make("cpu", 0)
        value = session.create_ortvalue_from_shape_and_type([2, 3], np.float32, "cpu")
        return infos, device.device_type(), device.device_id(), facts(value)

    agree(program)


def test_tensors_are_copied():
    target = ort.OrtValue.ortvalue_from_shape_and_type(X.shape, np.float32)
    ort.copy_tensors([ort.OrtValue.ortvalue_from_numpy(X)], [target])
    assert_close(target.numpy(), X)
