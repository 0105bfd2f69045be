from tests.live import DECLINED, ROOT
from whytree.formats.model_json import dump_model, load_model
from whytree.workflows.scoring import Scorer


def test_a_model_stored_in_format_1_opens_whole():
    stored = (ROOT / "model_store/models/841a8e362c872c77ff5bdade.json").read_bytes()
    model = load_model(stored)
    assert dump_model(model) == stored
    assert Scorer(model).score([DECLINED])[0].explanation.decision == "declined"
