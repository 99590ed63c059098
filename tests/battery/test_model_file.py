import json

import numpy as np
import pytest

from brownout import Predictor
from brownout.battery.model_file import load_model
from tests.battery.harness import PredictorHarness

# Version 1, exactly as `brownout fit` first wrote it. It must open in every later release.
VERSION_1 = """{
  "format": "brownout-model",
  "version": 1,
  "weights": {"amps": -0.03, "celsius": 0.001, "knee": -0.2, "worked_amps": -5e-05, "recent_volts": 0.07,
              "slow_amps": -0.002},
  "lag": 0.125,
  "margin": 0.9
}"""
VERSION_2 = VERSION_1.replace(
    '"version": 1', '"version": 2, "first_risk_offset": -1, "repeat_risk_offset": 0.5'
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_load_model_version_1_sets_every_value(tmp_path, encoding):
    path = tmp_path / "model.json"
    path.write_text(VERSION_1, encoding, newline="\r\n")
    predictor = Predictor(model=path)
    assert (predictor.resistance, predictor.lag, predictor.dip_margin) == pytest.approx((0.0308, 0.125, 0.9))
    assert predictor.layer.weights[0].tolist() == [-0.03, 0.001, -0.2, -5e-05, 0.07, -0.002]
    unchanged = {"version": 2, "first_risk_offset": 0.0, "repeat_risk_offset": 0.0}
    assert json.loads(load_model(str(path)).as_json()) == json.loads(VERSION_1) | unchanged


def test_load_model_version_2_offsets_scale_risk(tmp_path):
    odds = []
    for text in VERSION_1, VERSION_2:
        (tmp_path / "model.json").write_text(text)
        harness = PredictorHarness(Predictor(model=tmp_path / "model.json"))
        first = harness.run_load(4.8).risk
        harness.run_load(0.1, browned_out=True)
        odds.append([risk / (1 - risk) for risk in (first, harness.run_load(4.7).risk)])
    assert np.log(np.divide(odds[1], odds[0])) == pytest.approx([-1.0, 0.5])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "damaged"),
        (VERSION_1[:-20], "damaged"),
        ("[" * 50_000, "damaged"),
        ("[1, 2]", "format"),
        (VERSION_1.replace('"version": 1', '"version": 3'), "version 3.*update"),
        (VERSION_2.replace("0.5", "50"), '"repeat_risk_offset" must be'),
        (VERSION_1.replace("-0.03", "0.03"), '"amps" must be'),
        (VERSION_1.replace("0.125", "NaN"), '"lag" must be'),
        (VERSION_1.replace("0.9", "true"), '"margin" must be'),
        (VERSION_1.replace('"knee"', '"elbow"'), '"knee" must be'),
        (VERSION_1.replace('"weights"', '"waits"'), '"amps" must be'),
    ],
    ids=range(11),
)
def test_load_model_damaged_file_names_file_and_cause(tmp_path, text, cause):
    path = tmp_path / "model.json"
    path.write_text(text)
    with pytest.raises(ValueError, match=f"model.json.*{cause}"):
        Predictor(model=path)


def test_load_model_missing_file_names_deploy_directory(tmp_path):
    with pytest.raises(ValueError, match=r"absent\.json.*deploy directory"):
        Predictor(model=tmp_path / "absent.json")
