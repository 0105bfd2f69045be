import io
import json
from xml.etree import ElementTree

import polars as pl
import pytest
from scipy.stats import binomtest, ks_2samp
from sklearn.metrics import roc_auc_score

import whytree
from tests.live import LOANS, ok, refused
from tests.shared_data import shared_file

BOOKS = {
    "lendingclub_2007_2011.csv": (
        "loan_status",
        "Charged Off",
        "annual_inc",
        50000,
        "pub_rec",
        1,
        "loan_amnt",
    ),
    "awkward book": ("bad", "1", "score", 650, "late_payments", 3, "balance"),
}


class Page:
    """The document's tables, as their cells' texts."""

    def __init__(self, html):
        body = html[html.index("<body>") : html.index("</html>")].replace("<br>", " ")
        self.root = ElementTree.fromstring(body)

    def text(self, name):
        return " ".join(" ".join(self.root.find(f".//*[@id='{name}']").itertext()).split())

    def rows(self, name):
        for row in self.root.findall(f".//table[@id='{name}']/tr"):
            yield row.attrib, [" ".join("".join(cell.itertext()).split()) for cell in row]


def counted(rows):
    return [f"{len(rows):,}", f"{rows['bad'].mean():.1%}" if len(rows) else "\u2013"]


@pytest.mark.parametrize("book", BOOKS)
def test_from_a_dataset_to_a_document_whose_figures_a_batch_gives(server, book):
    target, adverse, forced, below, ruled, limit, amount = BOOKS[book]
    data = shared_file(book)
    dataset = ok(server.upload("/datasets", data, name="Loans"))["id"]
    fields = {"dataset": dataset, "target": target, "name": "Personal loans", "folds": 2}
    model = first = ok(server.post("/models", data=fields))
    for revision in (
        {"edits": [{"node": 0, "ask": {"feature": forced, "below": below}, "grow": 24}]},
        {"knock_outs": [{"feature": ruled, "at_least": limit, "reason": "On file", "code": "K1"}]},
        {"approval_rate": 0.7, "amount": amount},
    ):
        model = server.revise(model, dataset=dataset, **revision)
    ok(server.put(f"/aliases/committee-{below}", json={"model": model["id"], "why": "Minute 12"}))
    html = ok(server.get(f"/models/{model['id']}/document"))
    page, table = Page(html), pl.read_csv(data, infer_schema=False)

    def batch(of):
        answers = ok(server.upload("/predict/batch", data, model=of["id"], record=False))
        own = {"bad": table[target] == adverse, "amount": table[amount].cast(pl.Float64)}
        return pl.read_csv(io.StringIO(answers), infer_schema_length=None).with_columns(**own)

    rows = batch(model)
    approved, auc = rows.filter(decision="approved"), roc_auc_score(rows["bad"], rows["risk"])
    assert abs(len(approved) / len(rows) - 0.7) < 0.04
    assert all(line.startswith(f"{forced} < {below}") for line in model["rules"][1:-1])
    assert page.text("headline") == (
        f"{len(approved) / len(rows):.1%} approved {approved['bad'].mean():.1%} adverse among the "
        f"approved {rows['bad'].mean():.1%} adverse among all {auc:.3f} AUC"
    )
    assert "on {} rows, of which {}".format(*counted(rows)) in page.text("data")
    for _, (decision, *cells) in page.rows("decisions"):
        assert cells == counted(rows.filter(decision=decision))
    check_policy(page, rows, ruled)
    check_tree(page, rows)
    ks = ks_2samp(*(rows.filter(bad=each)["risk"] for each in (True, False)), method="asymp")
    ((_, ranking),) = page.rows("ranking")
    assert [cell.split()[0] for cell in ranking[1:]] == [
        f"{x:.3f}" for x in (auc, 2 * auc - 1, ks.statistic)
    ]
    by_risk = rows.sort("risk")
    for _, (size, *cells) in page.rows("calibration"):
        part, by_risk = by_risk[: int(size.replace(",", ""))], by_risk[int(size.replace(",", "")) :]
        assert cells == [f"{part[name].mean():.1%}" for name in ("risk", "bad")]
    assert by_risk.is_empty()
    for attributes, cells in page.rows("cutoffs"):
        is_own = "class" in attributes
        other = (
            rows if is_own else batch(server.revise(model, cutoff=float(attributes["data-cutoff"])))
        )
        rates, sums = at_a_cutoff(other)
        assert cells[1:6] == rates
        assert [int(cell.replace(",", "")) for cell in cells[6:]] == pytest.approx(sums, abs=0.51)
    given = {
        text
        for texts in rows["principal_reasons"].drop_nulls().unique()
        for text in texts.split(" | ")
    }
    assert all(text in page.text("reasons") for text in given)
    assert first["id"] in page.text("lineage") and "Minute 12" in page.text("releases")
    assert "boosting reached" in page.text("price") and "Personal loans" in html
    assert not any(word in html for word in ("http", "<script", "<link", "src=", "url("))


def check_policy(page, rows, ruled):
    lines = list(page.rows("policy"))
    assert sum(int(cells[3].replace(",", "")) for _, cells in lines) == len(rows)
    for attributes, (_, decision, text, *cells) in lines:
        among = rows.filter(decision=decision)
        if leaves := attributes["data-leaves"].split():
            among = among.filter(pl.col("leaf").is_in(list(map(int, leaves))))
        else:
            among = among.filter(pl.col("leaf").is_null() == text.startswith(ruled))
        assert cells == counted(among)


def check_tree(page, rows):
    lines = list(page.rows("tree"))
    assert lines[0][1][1] == f"{rows['leaf'].count():,}"
    for attributes, (_, size, *cells) in lines:
        here = rows.filter(leaf=int(attributes["data-node"]))
        if len(cells) > 1 and len(here):
            limits = binomtest(here["bad"].sum(), len(here)).proportion_ci(method="wilson")
            assert [size, cells[2], cells[3]] == [
                *counted(here),
                "{:.1%} to {:.1%}".format(*limits),
            ]
            assert cells[1].lstrip("* ") == f"{here['risk'][0]:.2%}"


def at_a_cutoff(rows):
    approved, is_declined = rows.filter(decision="approved"), pl.col("decision") == "declined"
    rates = [
        len(approved) / len(rows),
        (rows["decision"] == "referred").mean(),
        approved["bad"].mean(),
    ]
    rates += [rows.filter(bad=each).select(is_declined.mean()).item() for each in (True, False)]
    sums = approved["amount"].sum(), approved.filter("bad")["amount"].sum()
    return [f"{rate:.1%}" for rate in rates], sums


def test_a_preview_and_a_bad_edit_store_nothing_and_the_library_agrees(server, loans):
    dataset, path = ok(server.upload("/datasets", LOANS))["id"], f"/models/{loans['id']}/revisions"
    found = ok(server.get(f"/models/{loans['id']}/nodes/1/candidates", params={"dataset": dataset}))
    edits = [{"node": 1, "ask": found["candidates"][2]["ask"], "grow": 3}]
    before, revision = ok(server.get("/models")), {"dataset": dataset, "edits": edits}
    preview = server.post(path, json=revision, params={"preview": True})
    assert server.post(path, json={"cutoff": 0.123}, params={"preview": True}).status_code == 200
    bad = server.post(path, json=revision | {"edits": [*edits, {"node": 2, "prune": True}]})
    assert (refused(bad, 422, "`edits.1`"), bad.json()["field"]) == ("invalid_edit", "edits.1")
    refused(server.post(path, json={"edits": edits}), 422, "`dataset`")
    refused(
        server.get(f"/models/{loans['id']}/nodes/99/candidates?dataset={dataset}"), 422, "node 99"
    )
    assert (preview.status_code, ok(server.get("/models"))) == (200, before)
    stored = server.revise(loans, **revision)
    assert stored.items() <= preview.json().items() and preview.json()["report"] == server.report(
        stored
    )
    in_process = whytree.load(server.export(loans, "json").encode())
    assert in_process.revise(dataset=LOANS, edits=edits).id == stored["id"]
    assert in_process.candidates(1, LOANS) == found


def test_a_name_changes_and_is_no_part_of_the_id(on_each_database):
    server = on_each_database
    model = server.train_loans(max_depth=5, name=" <i>Cards</i> ")
    assert server.train_loans(max_depth=5) == model and model["name"] == "<i>Cards</i>"
    assert server.revise(model, cutoff=0.31)["name"] == model["name"]
    assert "<i>" not in ok(server.get(f"/models/{model['id']}/document")).replace(
        "<i>risk", ""
    ).replace("<i>adverse", "")
    assert ok(server.patch(f"/models/{model['id']}", json={"name": "Loans"})) == model | {
        "name": "Loans"
    }
    assert {"id": model["id"], "name": "Loans"}.items() <= ok(server.get("/models"))["models"][
        1
    ].items()
    refused(server.patch(f"/models/{model['id']}", json={"name": "a\0b"}), 422, "`name`")


def test_an_imported_files_figures_are_its_own_claim_until_they_are_counted_here(server):
    options = {"method": "cart", "max_leaves": 7, "min_leaf_rows": 33}
    file = json.loads(whytree.fit(LOANS, "defaulted", **options).export())
    model = ok(server.post("/model-imports", json=file))
    for each in (model, server.revise(model, cutoff=0.3)):
        assert "own claim" in each["warnings"][0] and server.report(each)["imported"]
        assert "own claim" in ok(server.get(f"/models/{each['id']}/document"))
    dataset = ok(server.upload("/datasets", LOANS))["id"]
    assert not server.revise(model, dataset=dataset, edits=[{"node": 1, "prune": True}])["imported"]
    assert server.train(LOANS, "defaulted", **options) == model | {
        "imported": False,
        "warnings": [],
    }
