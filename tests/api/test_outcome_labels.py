"""The labels of uploaded outcomes."""

from tests.live import as_csv, ok, refused
from tests.unit.data.test_outcome_labels import BOOK, SETTLED, STATUS


def test_outcomes_take_the_models_labels_and_their_own(server):
    data = as_csv("reference,status", [(f"several-{x}", label) for x, label in STATUS.items()])

    def upload(model, **options):
        return server.upload("/outcomes", data, model=model["id"], **options)

    settled = server.train(BOOK, "status", **SETTLED)
    assert ok(upload(settled)) == {"stored": 3, "matched": 0, "blank": 0, "ignored": 1}
    plain = server.train(as_csv("x,status", [(1, "Fully Paid"), (4, "Charged Off")]), "status")
    refused(upload(plain), 422, "Line 3", "`ignore_labels`")
    refused(upload(plain, adverse="Lat"), 422, "Line 3")
    assert "'Current'" in ok(upload(plain, adverse="Late"))["warnings"][0]
    assert ok(upload(plain, adverse="Late", ignore_labels="Current"))["stored"] == 3
    for x in STATUS:
        server.predict(plain, {"x": x}, reference=f"several-{x}")
    leaves = ok(server.get(f"/models/{plain['id']}/monitoring"))["leaves"]
    assert [leaf["actual_risk"] for leaf in leaves if leaf["outcomes"]][-1] > 0.6
