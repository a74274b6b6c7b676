"""The layouts of publishers' folders, against ONNX Runtime on the whole text."""

import json

import folder_graphs as graphs
import numpy as np
import onnx
import pytest
from folder_graphs import publish
from folders import byte_tokenizer, write_json

import linnet
from harness import assert_close, command, convert, make_model, node, oracle, relative_error

IDS = np.random.default_rng(0).integers(256, size=(1, 200))
TRANSLATOR = {"is_encoder_decoder": True, "decoder_start_token_id": 256}


def expected_logits(graph, ids=IDS, **more):
    session = oracle(graph)
    dtype = np.float16 if "float16" in session.get_outputs()[0].type else np.float32
    feed = (
        {
            value.name: np.zeros((1, value.shape[1], 0, 16), dtype)
            for value in session.get_inputs()
            if "past" in value.name
        }
        | {"input_ids": ids}
        | more
    )
    return session.run(["logits"], feed)[0][0].astype(np.float32)


def logits_after(session, ends):
    return np.concatenate(
        [session.run(None, {"input_ids": IDS[:, a:b]})[0] for a, b in zip([0, *ends], ends, strict=False)]
    )


ENDS = [3, 4, 150, 151, 152, 199, 200]
LAST = np.array(ENDS) - 1


def operators(session):
    return [call.op for call in session.profile]


@pytest.mark.parametrize("window", [None, 2, 160])
def test_a_decoder_gives_its_last_logits_and_keeps_only_a_mask_that_is_not_causal(tmp_path, window):
    graph = graphs.decoder(window=window)
    file = convert(publish(tmp_path, model=graph))
    session = linnet.Session(file, profiling=True)
    assert_close([logits_after(session, ENDS)], [expected_logits(graph)[LAST]], atol=1e-4)
    assert operators(session).count("Append") == 2
    assert (b"causal" in file) == (window is None)


def test_the_head_multiplies_only_the_last_row(tmp_path):
    session = linnet.Session(convert(publish(tmp_path, model=graphs.decoder())), profiling=True)
    session.run(None, {"input_ids": IDS})
    assert [call.flops for call in session.profile if call.flops][-1] == 2 * 32 * 258


@pytest.mark.parametrize("provider", [None, "reference"])
@pytest.mark.parametrize(
    ("cache", "dtype", "low", "high"),
    [("fp32", "float32", 0, 1e-5), ("fp16", "float16", 1e-5, 3e-3), ("int8", "uint8", 1e-3, 4e-2)],
)
def test_a_narrow_cache_costs_only_its_rounding(tmp_path, provider, cache, dtype, low, high):
    session = linnet.Session(convert(publish(tmp_path, model=graphs.decoder()), cache=cache), provider=provider)
    logits = logits_after(session, ENDS)
    assert low <= relative_error(logits, expected_logits(graphs.decoder())[LAST]) < high
    assert session.get_state(f"{graphs.PAST}.key").dtype == dtype
    session.truncate(199)
    np.testing.assert_array_equal(session.run(None, {"input_ids": IDS[:, 199:]})[0], logits[-1:])


@pytest.mark.parametrize("from_folder", [True, False])
def test_a_float16_decoder_never_widens_its_whole_cache(tmp_path, from_folder):
    graph = graphs.decoder(np.float16)
    session = linnet.Session(
        convert(publish(tmp_path, model=graph)) if from_folder else convert(graph, state="auto"), profiling=True
    )
    session.run(None, {"input_ids": IDS[:, :199]})
    (logits,) = session.run(None, {"input_ids": IDS[:, 199:]})
    assert relative_error(logits.ravel(), expected_logits(graphs.decoder())[-1]) < 1e-2
    assert {value.dtype for value in session.state} == {"float16"}
    assert max(call.bytes for call in session.profile if call.op == "Cast") < 200 * 32 * 2


def test_a_cache_that_more_than_attention_reads_is_not_narrowed():
    values = {"past": np.zeros((1, 1, 2, 16), np.float32), "x": np.zeros((1, 1, 1, 16), np.float32)}
    nodes = [node("Concat", "past x", "present", axis=2), node("Neg", "present", "y")]
    with pytest.raises(linnet.Error, match="no state of the model is a KV cache"):
        convert(
            make_model(nodes, values, ["y", "present"], shapes={"past": [1, 1, "n", 16]}), state="auto", cache="fp16"
        )


def test_quantising_a_folder_gives_a_float16_cache(tmp_path):
    linnet.quantize(publish(tmp_path, model=graphs.decoder()), tmp_path / "model.lnt", mode="dynamic")
    session = linnet.Session(tmp_path / "model.lnt")
    assert {value.dtype for value in session.state} == {"float16"}
    assert relative_error(logits_after(session, ENDS), expected_logits(graphs.decoder())[LAST]) < 0.1


def genai_file(folder, graph):
    onnx.save(graph, folder / "net.onnx")
    settings = {"context_length": 300, "decoder": {"filename": "net.onnx", "head_size": 16}}
    write_json(folder, tokenizer=byte_tokenizer(), genai_config={"model": settings})
    return convert(folder)


@pytest.mark.parametrize("key_heads", [1, 2])
def test_a_folder_of_genai(tmp_path, key_heads):
    graph = graphs.genai_decoder(key_heads)
    session = linnet.Session(genai_file(tmp_path, graph), profiling=True)
    assert_close(
        [logits_after(session, ENDS)], [expected_logits(graph, attention_mask=np.ones_like(IDS))[LAST]], atol=1e-4
    )
    assert operators(session).count("Append") == 2


def test_a_text_that_passes_its_short_length_is_read_as_a_whole(tmp_path):
    graph = graphs.genai_decoder(short_length=150)
    generator = linnet.Generator(genai_file(tmp_path, graph))
    for length in (220, 147, 100, 180, 170):
        list(generator.generate(("a linnet sings; " * 20)[:length], max_tokens=8))
        ids = generator.answer.prompt_ids
        for token in generator.answer.ids:
            assert token == expected_logits(graph, [ids], attention_mask=[[1] * len(ids)])[-1].argmax()
            ids.append(token)


@pytest.mark.parametrize("key", ["bad_words_ids", "suppress_tokens", "begin_suppress_tokens"])
def test_a_banned_token_is_not_chosen_and_stale_settings_are_not_used(tmp_path, key):
    best, second = np.argsort(-expected_logits(graphs.decoder(), [[97]])[0])[:2].tolist()
    publish(tmp_path, {"do_sample": True, "temperature": 100}, model=graphs.decoder())
    write_json(tmp_path, generation_config={key: [[best] if key == "bad_words_ids" else best], "num_beams": 4})
    assert linnet.convert(tmp_path, tmp_path / "a.lnt").notes == ["Linnet generates without the setting num_beams."]
    generator = linnet.Generator(tmp_path / "a.lnt")
    list(generator.generate("a", max_tokens=1))
    assert generator.answer.ids == [second]


def test_a_variant_without_its_weights_is_not_complete(tmp_path):
    publish(tmp_path, model_fp16=graphs.decoder(np.float16))
    onnx.save(graphs.decoder(), tmp_path / "onnx/model.onnx", save_as_external_data=True, location="model.onnx_data")
    (tmp_path / "onnx/model.onnx_data").unlink()
    assert linnet.Session(convert(tmp_path)).state[0].dtype == "float16"
    with pytest.raises(linnet.Error, match=r'lacks "model.onnx_data"; the complete variants are "fp16"$'):
        convert(tmp_path, variant="fp32")


def test_state_for_the_lone_file_of_genai():
    session = linnet.Session(convert(graphs.genai_decoder(), state="auto"))
    expected = expected_logits(graphs.genai_decoder(), attention_mask=np.ones_like(IDS))
    for begin, end in [(0, 5), (5, 6), (6, 7)]:
        (logits,) = session.run(None, {"input_ids": IDS[:, begin:end], "attention_mask": np.ones((1, end), np.int64)})
        assert_close([logits[0]], [expected[begin:end]], atol=1e-4)


def encoded(text):
    ids = np.array([list(text.encode())])
    return oracle(graphs.encoder()).run(None, {"input_ids": ids, "attention_mask": np.ones_like(ids)})[0]


@pytest.mark.parametrize("is_merged", [True, False])
def test_an_encoder_decoder_answers_one_prompt_after_another(tmp_path, is_merged):
    separate = {"decoder_model": graphs.first_decoder(), "decoder_with_past_model": graphs.later_decoder()}
    decoders = {"decoder_model_merged": graphs.merged_decoder()} if is_merged else separate
    file = convert(publish(tmp_path, TRANSLATOR, encoder_model=graphs.encoder(), **decoders))
    assert file.count(graphs.CONSTANTS["places"].tobytes()) == 1
    generator = linnet.Generator(file)
    for prompt in ("a longer prompt comes first", "b", "and then another"):
        list(generator.generate(prompt, max_tokens=12))
        ids = generator.answer.ids
        logits = expected_logits(graphs.first_decoder(), [[256, *ids[:-1]]], encoder_hidden_states=encoded(prompt))
        assert (len(ids), ids) == (12, logits.argmax(axis=1).tolist())


def test_state_for_a_lone_merged_decoder_keeps_the_cross_caches():
    session, states = (
        linnet.Session(convert(graphs.merged_decoder(), state="auto"), profiling=True),
        encoded("a prompt"),
    )
    expected = expected_logits(graphs.first_decoder(), IDS[:, :6], encoder_hidden_states=states)
    for begin, end in [(0, 3), (3, 4), (4, 5), (5, 6), (0, 2), (2, 3)]:
        feed = {
            "input_ids": IDS[:, begin:end],
            "encoder_hidden_states": states,
            "use_cache_branch": np.array([begin > 0]),
        }
        assert_close([session.run(None, feed)[0][0]], [expected[begin:end]], atol=1e-4)
        assert operators(session).count("Append") == (2 if begin > 0 else 0)
        if end == 5:
            session.run(None, feed | {"use_cache_branch": np.array([True])})
            session.truncate(5)


@pytest.mark.parametrize(
    ("graph", "takes_chunks"),
    [
        ({"decoder_with_past_model": graphs.decoder()}, True),
        ({"decoder_with_past_model": graphs.decoder(masks=False)}, True),
        ({"decoder_with_past_model": graphs.decoder(masks=False, one_position=True)}, False),
        ({"decoder_with_past_model": graphs.decoder(one_position=True)}, False),
        ({"decoder_model_merged": graphs.merged_language_model()}, True),
    ],
)
def test_the_cached_half_of_a_pair_reads_chunks_if_it_is_right_for_them(tmp_path, graph, takes_chunks):
    file = convert(publish(tmp_path, **graph))
    generator, session = linnet.Generator(file), linnet.Session(file, profiling=True)
    list(generator.generate("several tokens", max_tokens=5))
    ids = [generator.answer.prompt_ids + generator.answer.ids[:-1]]
    assert expected_logits(graphs.decoder(), ids)[-5:].argmax(axis=1).tolist() == generator.answer.ids
    assert (session.inputs[0].shape[1] != 1) == takes_chunks
    if takes_chunks:
        assert_close([logits_after(session, ENDS[:-1])], [expected_logits(graphs.decoder())[LAST[:-1]]], atol=1e-4)
        assert [call.flops for call in session.profile if call.flops][-1] == 2 * 32 * 258


@pytest.mark.parametrize(
    "graph", [graphs.decoder(window=8), graphs.decoder_with_heads_as_rows()], ids=["window", "rows"]
)
def test_a_cached_half_that_takes_no_chunks_stays_as_it_was(tmp_path, graph):
    files = [convert(publish(tmp_path / name, **{name: graph})) for name in ("decoder_with_past_model", "model")]
    half, whole = map(linnet.Session, files)
    assert half.inputs[0].shape[1] == 1
    for token in range(12):
        assert_close(half.run(None, {"input_ids": [[token]]}), whole.run(None, {"input_ids": [[token]]}))


def test_a_model_without_a_cache_only_gains_its_tokenizer(tmp_path):
    file = convert(publish(tmp_path, model=graphs.encoder()))
    ids = np.array([linnet.Tokenizer(file).encode("añb")])
    assert_close(
        linnet.Session(file).run(None, {"input_ids": ids, "attention_mask": np.ones_like(ids)}), [encoded("añb")]
    )
    with pytest.raises(linnet.Error, match="no decoder"):
        linnet.Generator(file)
    with pytest.raises(linnet.Error, match="linnet convert FOLDER"):
        linnet.Tokenizer(convert(graphs.encoder()))


@pytest.mark.parametrize(
    ("names", "variant", "outcome"),
    [
        (["model", "model_fp16"], None, "float32"),
        (["model", "model_fp16"], "fp16", "float16"),
        (["model_fp16", "decoder_model"], None, "float16"),
        (["model", "model_fp16"], "q4", 'lacks "model_q4.onnx"; the complete variants are "fp16", "fp32"'),
        (["model_q4", "model_fp16"], None, 'choose with --variant; the complete variants are "fp16", "q4"'),
        (["decoder_model"], None, 'lacks "decoder_with_past_model.onnx" or "decoder_model_merged.onnx"; no variant'),
        (["encoder_model_q4", "decoder_model_merged"], None, 'lacks "encoder_model.onnx"'),
        ([], None, 'lacks "model.onnx"'),
    ],
)
def test_a_variant_is_chosen_or_what_it_lacks_is_named(tmp_path, names, variant, outcome):
    publish(tmp_path, **{name: graphs.decoder(np.float16 if "fp16" in name else np.float32) for name in names})
    if outcome.startswith("float"):
        assert linnet.Session(convert(tmp_path, variant=variant)).state[0].dtype == outcome
    else:
        with pytest.raises(linnet.Error, match=outcome):
            convert(tmp_path, variant=variant)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("tokenizer.json", None, 'lacks "tokenizer.json"'),
        ("config.json", None, 'lacks "config.json"'),
        ("config.json", "{", "config.json: parse error"),
        ("tokenizer.json", "version https://git-lfs.example", "Git LFS"),
        ("generation_config.json", '{"eos_token_id": -1}', "a token's id"),
        ("generation_config.json", '{"top_p": 2}', '"top_p" is not from 0 to 1'),
        ("genai_config.json", '{"model": {"decoder": {"filename": "../model.onnx"}}}', "another folder"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, content, message):
    file = publish(tmp_path, model=graphs.decoder()) / name
    file.unlink() if content is None else file.write_text(content)
    with pytest.raises(linnet.Error, match=message):
        convert(tmp_path)


def test_files_that_windows_has_saved_convert_alike(tmp_path):
    clean = convert(publish(tmp_path, model=graphs.decoder()))
    for file in tmp_path.glob("*.json"):
        file.write_text(json.dumps(json.loads(file.read_text()), indent=1), encoding="utf-8-sig", newline="\r\n")
    assert convert(tmp_path) == clean


def test_the_command_names_the_result_after_the_folder_and_spares_its_files(tmp_path):
    folder = publish(tmp_path / "Net2.5-1B", model=graphs.decoder())
    command("linnet", "convert", f"{folder}/")
    command("linnet", "quantize", folder, "--mode=int4", "--cache=int8")
    assert sorted(file.name for file in tmp_path.glob("*.lnt")) == ["Net2.5-1B.int4.lnt", "Net2.5-1B.lnt"]
    assert "a file of the folder" in command("linnet", "convert", folder, "-o", folder / "config.json", status=2).stderr
    assert "convert its .onnx file" in command("linnet", "convert", folder, "--outputs=y", status=1).stderr
    assert "only a folder" in command("linnet", "convert", folder / "onnx/model.onnx", "--variant=q4", status=1).stderr


def test_quantised_embeddings_that_the_head_shares_are_stored_once():
    codes, feed = np.random.default_rng(0).integers(256, size=(2000, 64), dtype=np.uint8), {"ids": IDS}
    nodes = [
        node("Gather", "codes ids", "rows"),
        node("DequantizeLinear", "rows scale zero", "embedded"),
        node("Sin", "embedded", "x"),
        node("Transpose", "codes", "turned"),
        node("DequantizeLinear", "turned scale zero", "head"),
        node("MatMul", "x head", "logits"),
    ]
    model = make_model(nodes, feed, constants={"codes": codes, "scale": np.float32(0.002), "zero": np.uint8(127)})
    file = convert(model)
    assert_close(linnet.Session(file).run(None, feed), oracle(model).run(None, feed))
    assert len(file) < 1.2 * codes.nbytes
