"""Batches that show whole or not at all, erasures that say when they are done, notice details."""

import html
import json
import re
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"
ID = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

# Schema 0001 kept a notice's details only inside its letter. These read the forms of 0.1.0.
ERASED = "[erased]"
WITHHELD = "This notice was erased whole, because it may have named the applicant."
TEXT_ADDRESSEE = re.compile(r"\nDate: [-\d]+\n(?P<lines>.*?)\nWe have considered your", re.S)
HTML_ADDRESSEE = re.compile(r"</p>\n<address>(?P<lines>[^<]*)</address>\n<p>We have considered")
HTML_BUREAU = re.compile(r"(?:incomplete|corrected)\.</p>\n<address>(?P<lines>[^<]*)</address>")
HTML_SCORE = re.compile(
    r"Your score was (?P<score>.*?) on (?P<date>.*?)\. Scores range from (?P<range>.*?)\."
    r"(?: The key factors that adversely affected it: (?P<key_factors>.*?)\.)?</p>",
    re.S,
)
PHONE = re.compile(r"[-+(). ]*(?:\d[-(). ]*){10,}")


def upgrade() -> None:
    _rebuild_batches()
    op.add_column("alias_moves", sa.Column("undoes", sa.Integer()))
    op.add_column(
        "alias_moves", sa.Column("forced", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.execute("UPDATE alias_moves SET undoes = number - 1 WHERE why = 'rollback' AND number > 1")
    op.add_column("erasures", sa.Column("completed_at", sa.BigInteger()))
    op.create_index("erasures_by_completion", "erasures", ["completed_at"])
    op.create_table("write_checks", sa.Column("filler", sa.LargeBinary(), nullable=False))
    op.execute(
        "INSERT INTO preferences "
        "SELECT 'last_guessable_id', id FROM decisions ORDER BY id DESC LIMIT 1"
    )
    for name in ("details", "erased_text", "erased_html", "erased_details"):
        op.add_column("notices", sa.Column(name, sa.Text()))
    _fill_notices(op.get_bind())


def _rebuild_batches() -> None:
    op.execute("CREATE TABLE batch_keys AS SELECT * FROM batches")
    op.drop_table("batches")
    op.create_table(
        "batches",
        sa.Column("id_prefix", ID, primary_key=True),
        sa.Column("task", sa.Text()),
        sa.Column("caller", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.BigInteger(), nullable=False),
        sa.Column("position", ID),
        sa.Column("idempotency_key", sa.Text()),
        sa.Column("request_hash", sa.Text()),
    )
    kept = "id_prefix, caller, model, idempotency_key, request_hash"
    op.execute(
        f"INSERT INTO batches ({kept}, state, seen_at) SELECT {kept}, 'recorded', 0 FROM batch_keys"
    )
    op.drop_table("batch_keys")
    op.create_index("batches_by_state", "batches", ["state"])
    for name, columns in (("position", ["position"]), ("key", ["idempotency_key", "caller"])):
        present = sa.text(f"{columns[0]} IS NOT NULL")
        op.create_index(
            f"batches_by_{name}", "batches", columns, sqlite_where=present, postgresql_where=present
        )


def _fill_notices(connection: sa.Connection) -> None:
    this = "WHERE decision_id = :decision_id AND number = :number"
    read = sa.text(f"SELECT text, html FROM notices {this}")
    write = sa.text(
        "UPDATE notices SET details = :details, erased_text = :erased_text, "
        f"erased_html = :erased_html, erased_details = :erased_details {this}"
    )
    for row in connection.execute(sa.text("SELECT decision_id, number FROM notices")).all():
        text, page = connection.execute(read, row._asdict()).one()
        connection.execute(write, row._asdict() | _recovered(text, page))


def _recovered(text: str, page: str) -> dict[str, str | None]:
    in_text, in_page = TEXT_ADDRESSEE.search(text), HTML_ADDRESSEE.search(page)
    others = _bureau(page)
    addressee = _addressee(in_text["lines"]) if in_text else {}
    is_lenders_own_form = not (in_text and in_page)
    erased = dict.fromkeys(("erased_text", "erased_html", "erased_details"))
    if addressee or is_lenders_own_form:
        erased = {
            "erased_text": _without(in_text, f"To: {ERASED}\n"),
            "erased_html": _without(in_page, ERASED),
            "erased_details": json.dumps(others),
        }
    return {"details": json.dumps(addressee | others), **erased}


def _without(found: re.Match[str] | None, instead: str) -> str:
    if found is None:
        return WITHHELD
    return found.string[: found.start("lines")] + instead + found.string[found.end("lines") :]


def _addressee(lines: str) -> dict[str, str]:
    name, address = "", lines
    if lines.startswith("To: "):
        name, _, address = lines.removeprefix("To: ").partition("\n")
    found = {"applicant_name": name.strip(), "applicant_address": address.strip()}
    return {field: value for field, value in found.items() if value}


def _bureau(page: str) -> dict[str, Any]:
    if (found := HTML_BUREAU.search(page)) is None:
        return {}
    name, *address = html.unescape(found["lines"]).split("\n")
    bureau: dict[str, Any] = {"name": name}
    if len(address) > 1 and PHONE.fullmatch(address[-1]):
        bureau["phone"] = address.pop()
    bureau["address"] = "\n".join(address)
    if score := HTML_SCORE.search(page):
        parts = {field: html.unescape(value) for field, value in score.groupdict("").items()}
        factors = [each for each in parts["key_factors"].split("; ") if each]
        bureau["credit_score"] = parts | {"key_factors": factors}
    return {"bureau": bureau}
