import numpy as np
import pytest

from edge_agent.arrays import cosines
from edge_agent.backends import llama, onnx
from edge_agent.errors import AgentError
from edge_agent.export.checkpoint import Checkpoint
from edge_agent.models.bundle import DECODER


def decoder(bundle, capacity=1024, **settings):
    exact = bundle.manifest.quant == "f32"
    return llama.Decoder(bundle.file(DECODER), capacity=capacity, exact=exact, **settings)


def vectors(count, width=128):
    return np.random.default_rng(count).standard_normal((count, width), np.float32)


@pytest.mark.parametrize(("quant", "least"), [("f32", 0.999999), ("q8_0", 0.999)])
@pytest.mark.parametrize("count", [67, llama.LARGEST_BATCH + 30])
def test_one_batch_and_one_position_at_a_time_agree(smol, quant, least, count):
    inputs, stepwise = vectors(count), decoder(smol(quant))
    batched = decoder(smol(quant)).evaluate(inputs, range(count))
    steps = [stepwise.evaluate(row[None]) for row in inputs]
    assert cosines(batched.hidden, np.concatenate([step.hidden for step in steps])).min() > least
    assert cosines(batched.logits, np.concatenate([step.logits for step in steps])).min() > least


def test_logits_belong_to_the_hidden_state_and_cover_real_tokens_only(smol, smol_checkpoint):
    output = decoder(smol()).evaluate(vectors(9), [-1, 2])
    matrix = Checkpoint(smol_checkpoint).read("lm_head.weight", 320, 128)
    assert 256 < output.logits.shape[1] < 320
    expected = output.hidden @ matrix[: output.logits.shape[1]].T
    np.testing.assert_allclose(output.logits, expected, atol=1e-5)


@pytest.mark.parametrize(("start", "stop"), [(20, 30), (25, 50)])
def test_removed_positions_leave_no_trace(smol, start, stop):
    # Positions past `stop` have seen what is removed, so only the tail can be compared exactly.
    inputs, edited = vectors(50), decoder(smol())
    edited.evaluate(inputs, ())
    edited.remove(start, stop)
    assert edited.length == 50 - (stop - start)
    edited.remove(start, edited.length)
    fresh = decoder(smol()).evaluate(np.concatenate([inputs[:start], vectors(3)]))
    np.testing.assert_allclose(edited.evaluate(vectors(3)).hidden, fresh.hidden, atol=1e-4)


@pytest.mark.parametrize("seed", range(12))
def test_each_branch_sees_only_what_came_before_it_and_leaves_no_trace(smol, seed):
    random = np.random.default_rng(seed)
    together, alone = decoder(smol(), batch=int(random.choice([32, 320]))), decoder(smol())

    def drawn(least, most):
        return random.standard_normal((random.integers(least, most), 128), np.float32)

    for _ in range(3):
        shared = drawn(0, 70)[: random.choice([0, 70])]
        branches = [drawn(1, 20) for _ in range(random.integers(1, 17))]
        wanted = [-1] * bool(len(shared))
        expected = [alone.evaluate(shared, wanted).hidden]
        for branch in branches:
            expected.append(alone.evaluate(branch).hidden)
            alone.remove(alone.length - len(branch), alone.length)
        found = together.evaluate(shared, wanted, branches).hidden
        np.testing.assert_allclose(found, np.concatenate(expected), atol=2e-4)
        for each in (together, alone):
            each.remove(0, each.length // 3)


def test_a_call_that_fails_half_way_leaves_no_trace(smol):
    failing = decoder(smol(), batch=32)
    failing.evaluate(vectors(5))
    real, calls = failing.session._decode, iter([True, True, False])
    failing.session._decode = lambda batch: real(batch) if next(calls, True) else 1 / 0
    with pytest.raises(ZeroDivisionError):
        failing.evaluate(vectors(40), (), [vectors(20), vectors(21)])
    expected = decoder(smol()).evaluate(np.concatenate([vectors(5), vectors(3)])).hidden
    found = failing.evaluate(vectors(3)[:2], (), [vectors(3)[2:]] * 2).hidden
    np.testing.assert_allclose(found, np.repeat(expected, 2, axis=0), atol=1e-4)


@pytest.mark.parametrize("settings", [{"cache": "q8_0"}, {"flash_attention": False}])
def test_other_caches_give_the_same_states_even_after_a_shift(smol, settings):
    states = []
    for each in (decoder(smol("q8_0")), decoder(smol("q8_0"), **settings)):
        each.evaluate(vectors(60), ())
        each.remove(10, 30)
        states.append(each.evaluate(vectors(9), range(9)).hidden)
    assert 0.99 < cosines(*states).min() < 1


def test_a_full_cache_is_an_error_not_a_crash(smol):
    with pytest.raises(AgentError, match="do not fit in a cache of 32"):
        decoder(smol(), capacity=32).evaluate(vectors(33))


def test_a_gpu_that_is_asked_for_runs_the_decoder_or_fails(smol):
    path = smol().file(DECODER)
    if not llama.has_cuda():
        with pytest.raises(AgentError, match="finds no GPU"):
            llama.Decoder(path, capacity=128, device="cuda")
        return
    ours = llama.Decoder(path, capacity=128, device="cuda").evaluate(vectors(65))
    assert cosines(ours.hidden, decoder(smol()).evaluate(vectors(65)).hidden).min() > 0.999


def test_a_gpu_that_is_asked_for_runs_the_encoder_or_fails(smol):
    path, reference = smol().part("vision", "f16"), np.load(smol().file("reference.npz"))
    if not onnx.has_cuda():
        with pytest.raises(AgentError, match="no CUDA provider"):
            onnx.OnnxModel(path, "cuda")
        return
    tokens = onnx.OnnxModel(path, "cuda")(reference["vision_input"])
    assert cosines(tokens, reference["vision_output"]).min() > 0.999


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_onnx_runtime_may_not_fall_back_to_the_cpu(smol, monkeypatch):
    if onnx.has_cuda():
        pytest.skip("this ONNX Runtime really has CUDA")
    monkeypatch.setattr(onnx, "has_cuda", lambda: True)
    with pytest.raises(AgentError, match=r"could not start CUDA|cannot load it on cuda"):
        onnx.OnnxModel(smol().part("head"), "cuda")


def test_the_two_sequences_do_not_see_each_other_and_one_may_begin_as_a_copy(smol):
    both, alone = (decoder(smol(), side_capacity=64) for _ in "12")
    shared, main, side = np.split(vectors(30), 3)
    both.side.evaluate(shared, ())
    assert both.last_call[0] is both.side
    both.copy_from(both.side)
    both.side.remove(5, 10)
    from_side, from_main = both.side.evaluate(side).hidden, both.evaluate(main).hidden
    assert np.allclose(from_main, alone.evaluate(np.vstack([shared, main])).hidden, atol=1e-4)
    alone.remove(5, 20)
    assert np.allclose(from_side, alone.evaluate(side).hidden, atol=1e-4)


def test_replacing_every_position_from_some_place_on_is_evaluating_them_afresh(smol):
    patched, plain = decoder(smol()), decoder(smol())
    old, new, question = np.split(vectors(42), [20, 40])
    patched.evaluate(old, ())
    for start in (8, 11, 17):
        patched.replace({start: new[start : {8: 11, 11: 17, 17: 20}[start]]})
    expected = plain.evaluate(np.vstack([old[:8], new[8:], question])).hidden
    assert np.allclose(patched.evaluate(question).hidden, expected, atol=1e-4)
    with pytest.raises(ValueError, match="too many"):
        patched.replace({20: new[:3]})


def test_pieces_replaced_in_one_pass_are_as_if_the_last_was_replaced_first(smol):
    together, apart = decoder(smol()), decoder(smol())
    old, new, question = np.split(vectors(42), [20, 40])
    pieces = {3: new[3:6], 9: new[9:10], 14: new[14:20]}
    for each in (together, apart):
        each.evaluate(old, ())
    together.replace(pieces)
    for start in reversed(pieces):
        apart.replace({start: pieces[start]})
    expected = apart.evaluate(question).hidden
    assert np.allclose(together.evaluate(question).hidden, expected, atol=1e-4)
