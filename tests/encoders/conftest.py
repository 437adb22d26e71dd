import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import fastspk


@pytest.fixture(scope="session")
def write_onnx(tmp_path_factory):
    """Writes a model whose embedding is the mean of a random rectified layer over its filter banks."""

    def write(axes=("batch", "frames", 80), metadata=None, seed=0, units=48, pooled=True):
        is_nemo = (metadata or {}).get("framework") == "nemo"
        weights = np.random.default_rng(seed).standard_normal((80, units), np.float32)
        nodes = [
            helper.make_node("Transpose", ["feats"], ["rows"], perm=[0, 2, 1] if is_nemo else [0, 1, 2]),
            helper.make_node("MatMul", ["rows", "weights"], ["sums"]),
            helper.make_node("Relu", ["sums"], ["units"]),
            helper.make_node("ReduceMean", ["units"], ["embs"], axes=[1], keepdims=0),
        ]
        inputs = [helper.make_tensor_value_info("feats", TensorProto.FLOAT, axes)]
        inputs += [helper.make_tensor_value_info("length", TensorProto.INT64, ["batch"])] * is_nemo
        names = ["units", "embs"] if is_nemo else ["embs" if pooled else "units"]
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]
        graph = helper.make_graph(
            nodes, "toy", inputs, outputs, [numpy_helper.from_array(weights, "weights")]
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        helper.set_model_props(model, metadata or {})
        path = tmp_path_factory.mktemp("onnx") / "toy.onnx"
        onnx.save(model, path)
        return path, weights

    return write


@pytest.fixture(scope="session")
def toy(write_onnx):
    return write_onnx()[0]


@pytest.fixture(scope="session")
def toy_model(toy, enrolment, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "toy.fspk"
    fastspk.Recognizer(encoder=toy).fit(*enrolment).save(path)
    return path
